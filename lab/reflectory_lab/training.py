"""Fine-tune a LoRA adapter on BERT in stages, each of which resumes where it stopped."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from peft import LoraConfig, PeftModel, get_peft_model
from sklearn.metrics import accuracy_score, roc_auc_score
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    DataCollatorWithPadding,
    EvalPrediction,
    Trainer,
    TrainerCallback,
    TrainerControl,
    TrainerState,
    TrainingArguments,
    set_seed,
)

from reflectory_lab.datasets import Example
from reflectory_rqc.encoding import encode
from reflectory_shared.runtime import choose_device, has_bfloat16

BATCH_SIZE = 16
LEARNING_RATE = 5e-4
LORA_RANK = 8
CHECKPOINT_STEPS = 25
MAX_TOKENS = 256


@dataclass(frozen=True)
class Stage:
    """One shuffled pass over `train`. Of `checks` validations, the best by AUC is kept."""

    name: str
    train: Sequence[Example]
    validation: Sequence[Example]
    checks: int


def fine_tune(base: str, stages: Sequence[Stage], checkpoints: Path, seed: int) -> PeftModel:
    """Run the stages in order, each from the adapter that the one before it left."""
    set_seed(seed)
    model = get_peft_model(
        AutoModelForSequenceClassification.from_pretrained(base, num_labels=2),
        LoraConfig(
            task_type="SEQ_CLS",
            r=LORA_RANK,
            lora_alpha=2 * LORA_RANK,
            target_modules=["query", "key", "value", "dense"],
        ),
    )
    assert isinstance(model, PeftModel)
    for count, stage in enumerate(stages, start=1):
        # A folder is named for all that leads up to it, so other data never resumes from it.
        recipe = repr((base, seed, BATCH_SIZE, LEARNING_RATE, LORA_RANK, stages[:count]))
        folder = checkpoints / f"{stage.name}-{hashlib.sha256(recipe.encode()).hexdigest()[:10]}"
        if (folder / "done").exists():
            print(f"{stage.name}: already trained")
            model.load_adapter(str(folder / "best"), "default", is_trainable=True)
        else:
            _run(model, base, stage, folder, seed)
            model.save_pretrained(str(folder / "best"))
            (folder / "done").touch()
    return model


def _run(model: PeftModel, base: str, stage: Stage, folder: Path, seed: int) -> None:
    tokenizer = AutoTokenizer.from_pretrained(base)

    def features(examples: Sequence[Example]) -> list[dict[str, Any]]:
        return [
            {
                **encode(tokenizer, e.question, e.response, e.reflection, MAX_TOKENS).features,
                "labels": int(e.acceptable),
            }
            for e in examples
        ]

    interval = math.ceil(len(stage.train) / BATCH_SIZE / stage.checks)
    device = choose_device("auto")
    trainer = Trainer(
        model,
        TrainingArguments(
            output_dir=str(folder),
            use_cpu=device.type == "cpu",
            bf16=has_bfloat16(device),
            num_train_epochs=1,
            per_device_train_batch_size=BATCH_SIZE,
            learning_rate=LEARNING_RATE,
            warmup_steps=0.06,
            weight_decay=0.01,
            train_sampling_strategy="group_by_length",
            eval_strategy="steps",
            eval_steps=interval,
            save_steps=interval,
            save_total_limit=3,
            load_best_model_at_end=True,
            metric_for_best_model="auc",
            logging_steps=CHECKPOINT_STEPS,
            dataloader_pin_memory=False,
            disable_tqdm=False,
            seed=seed,
        ),
        DataCollatorWithPadding(tokenizer),
        features(stage.train),
        features(stage.validation),
        compute_metrics=_metrics,
        callbacks=[_CheckpointOften()],
    )
    resume = _last_whole_checkpoint(folder)
    print(f"{stage.name}: {len(stage.train)} examples", f"from {resume.name}" if resume else "")
    trainer.train(resume_from_checkpoint=str(resume) if resume else None)


def _last_whole_checkpoint(folder: Path) -> Path | None:
    """The state file is written last, so a checkpoint that a kill cut short has none."""
    whole = (state.parent for state in folder.glob("checkpoint-*/trainer_state.json"))
    return max(whole, key=lambda path: int(path.name.removeprefix("checkpoint-")), default=None)


def _metrics(prediction: EvalPrediction) -> dict[str, float]:
    logits: Any = prediction.predictions
    margin = logits[:, 1] - logits[:, 0]
    return {
        "auc": roc_auc_score(prediction.label_ids, margin),
        "accuracy": accuracy_score(prediction.label_ids, margin >= 0),
    }


class _CheckpointOften(TrainerCallback):
    """Save between validations too, so that an interruption costs little."""

    def on_step_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any
    ) -> None:
        control.should_save |= state.global_step % CHECKPOINT_STEPS == 0
        control.should_evaluate |= state.global_step == state.max_steps
