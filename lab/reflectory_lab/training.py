"""Fine-tune a LoRA adapter on an encoder in stages, each of which resumes where it stopped."""

import hashlib
import json
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import (
    AutoTokenizer,
    EvalPrediction,
    Trainer,
    TrainerCallback,
    TrainerControl,
    TrainerState,
    TrainingArguments,
    set_seed,
)

from reflectory_rqc.encoder import LABELS_FILE, load_base
from reflectory_rqc.encoding import encode
from reflectory_shared.inner import Triple
from reflectory_shared.runtime import choose_device, has_bfloat16, loading

BATCH_SIZE = 16
LEARNING_RATE = 5e-4
LORA_RANK = 8
TUNED_LAYERS = 12
CHECKPOINT_STEPS = 50
MAX_TOKENS = 256

Batch = list[tuple[Triple, int | tuple[int, float]]]  # The objective says what a target means.
Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


@dataclass(frozen=True)
class Run:
    """The options that every `train` command has. `data` holds the public corpora."""

    out: Path
    base: str
    data: Path | None
    epochs: int
    checkpoints: Path
    seed: int


@dataclass(frozen=True)
class Objective:
    """What a head's outputs mean. Both functions take logits and targets."""

    name: str
    labels: Sequence[str]
    loss: Loss = field(repr=False)
    merit: Callable[[torch.Tensor, torch.Tensor], float] = field(repr=False)


@dataclass(frozen=True)
class Stage:
    """One shuffled pass over `train`. Of `checks` validations, the best by merit is kept.

    `loss` takes the place of the objective's.
    """

    name: str
    train: Sequence[Batch]
    validation: Sequence[Batch]
    checks: int
    loss: Loss | None = field(default=None, repr=False)


def in_batches(rows: Batch, rng: random.Random) -> list[Batch]:
    """Rows of about one length share a batch, which wastes the least padding."""
    ordered = sorted(
        rows, key=lambda row: len("".join(row[0].model_dump().values())) * rng.uniform(0.9, 1.1)
    )
    return [ordered[start : start + BATCH_SIZE] for start in range(0, len(rows), BATCH_SIZE)]


class Tuner:
    def __init__(self, run: Run, objective: Objective) -> None:
        run.out.mkdir(parents=True, exist_ok=True)  # A bad path fails before the training.
        set_seed(run.seed)
        self._run, self._objective = run, objective
        self._recipe = repr((run.base, objective, run.seed, LEARNING_RATE, LORA_RANK))
        with loading(run.base):
            self._tokenizer = AutoTokenizer.from_pretrained(run.base)
            # On a CPU the fused attention is slow to differentiate.
            pretrained = load_base(
                run.base, len(objective.labels), dtype=torch.float32, attn_implementation="eager"
            )
        # No gradient has to pass through the lower half of a large model.
        frozen = "|".join(map(str, range(pretrained.config.num_hidden_layers - TUNED_LAYERS)))
        adapter = LoraConfig(
            task_type="SEQ_CLS",
            r=LORA_RANK,
            lora_alpha=2 * LORA_RANK,
            target_modules="all-linear",
            exclude_modules=rf".*\.layer\.({frozen})\..*",
        )
        model = get_peft_model(pretrained, adapter)
        assert isinstance(model, PeftModel)
        self.model = model
        self._device = choose_device("auto")
        for module in model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0  # It takes a quarter of a CPU's time, and the adapter is small.
        for weight in model.parameters():
            if has_bfloat16(self._device) and not weight.requires_grad:
                weight.data = weight.data.bfloat16()  # Or autocast would convert it every step.

    def train(self, stage: Stage) -> None:
        # A folder is named for all that leads up to it, so other data never resumes from it.
        self._recipe = hashlib.sha256(f"{self._recipe} {stage!r}".encode()).hexdigest()
        folder = self._run.checkpoints / f"{stage.name}-{self._recipe[:10]}"
        if (folder / "done").exists():
            print(f"{stage.name}: already trained")
            self.model.load_adapter(str(folder / "best"), "default", is_trainable=True)
            return
        resume = _last_whole_checkpoint(folder)
        print(f"{stage.name}: {len(stage.train)} steps", f"from {resume.name}" if resume else "")
        self._trainer(stage, folder).train(resume_from_checkpoint=str(resume) if resume else None)
        self.model.save_pretrained(str(folder / "best"))
        (folder / "done").touch()

    def predict(self, batches: Sequence[Batch]) -> tuple[torch.Tensor, torch.Tensor]:
        """Logits and targets."""
        self.model.eval()
        inputs = [self._collate([batch]).to(self.model.device) for batch in batches]
        targets = torch.cat([features.pop("labels") for features in inputs])
        halved = torch.autocast(self._device.type, torch.bfloat16, has_bfloat16(self._device))
        with torch.no_grad(), halved:
            logits = torch.cat([self.model(**each).logits for each in inputs])
        return logits.float().cpu(), targets.cpu()

    def save(self, card: str) -> None:
        out = self._run.out
        self.model.half().save_pretrained(str(out))
        (out / LABELS_FILE).write_text(json.dumps(self._objective.labels) + "\n", encoding="utf-8")
        (out / "README.md").write_text(card, encoding="utf-8")

    def _collate(self, batches: list[Batch]) -> Any:
        batch = list(chain(*batches))  # One, or one for each GPU.
        rows = [encode(self._tokenizer, triple, MAX_TOKENS).features for triple, _ in batch]
        inputs = self._tokenizer.pad(rows, return_tensors="pt")
        inputs["labels"] = torch.tensor([target for _, target in batch])
        return inputs

    def _trainer(self, stage: Stage, folder: Path) -> Trainer:
        def merit(seen: EvalPrediction) -> dict[str, float]:
            logits, targets = torch.tensor(seen.predictions), torch.tensor(seen.label_ids)
            return {"merit": self._objective.merit(logits, targets)}

        loss = stage.loss or self._objective.loss
        interval = math.ceil(len(stage.train) / stage.checks)
        return Trainer(
            self.model,
            TrainingArguments(
                output_dir=str(folder),
                use_cpu=self._device.type == "cpu",
                bf16=has_bfloat16(self._device),
                num_train_epochs=1,
                per_device_train_batch_size=1,  # Each item is a whole batch.
                per_device_eval_batch_size=1,
                remove_unused_columns=False,
                learning_rate=LEARNING_RATE,
                warmup_steps=0.06,
                weight_decay=0.01,
                eval_strategy="steps",
                eval_steps=interval,
                save_steps=interval,
                save_total_limit=3,
                load_best_model_at_end=True,
                metric_for_best_model="merit",
                logging_steps=CHECKPOINT_STEPS,
                dataloader_pin_memory=False,
                disable_tqdm=False,
                seed=self._run.seed,
            ),
            self._collate,
            stage.train,
            stage.validation,
            compute_loss_func=lambda out, y, **_: loss(out.logits.float(), y),
            compute_metrics=merit,
            callbacks=[_CheckpointOften()],
        )


def _last_whole_checkpoint(folder: Path) -> Path | None:
    """The state file is written last, so a checkpoint that a kill cut short has none."""
    whole = (state.parent for state in folder.glob("checkpoint-*/trainer_state.json"))
    return max(whole, key=lambda path: int(path.name.removeprefix("checkpoint-")), default=None)


class _CheckpointOften(TrainerCallback):
    """Save between validations too, so that an interruption costs little."""

    def on_step_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any
    ) -> None:
        control.should_save |= state.global_step % CHECKPOINT_STEPS == 0
        control.should_evaluate |= state.global_step == state.max_steps
