"""`reflectory train sample`, on the real GPT-2."""

import csv


def test_it_fits_long_input_resumes_and_keeps_settings_apart(cli, tmp_path, monkeypatch):
    inputs, out = tmp_path / "in.csv", tmp_path / "out.csv"
    inputs.write_text(f"response,split\nmoney,dev\n{'so ' * 999},dev\nstress,test\n")
    monkeypatch.setenv("REFLECTORY_MODEL", "openai-community/gpt2")
    monkeypatch.setenv("REFLECTORY_OUTPUT_TOKENS", "4")
    monkeypatch.setenv("REFLECTORY_CONTEXT_TOKENS", "100")
    for temperature in ("0.1", "0.1", "0.7"):
        monkeypatch.setenv("REFLECTORY_TEMPERATURE", temperature)
        assert cli("train", "sample", inputs, "--out", out, "--split", "dev")[0] == 0
    rows = csv.DictReader(out.read_text().splitlines())
    assert [(row["response"][:5], row["temperature"]) for row in rows] == [
        (response, temperature) for temperature in ("0.1", "0.7") for response in ("money", "so so")
    ]
