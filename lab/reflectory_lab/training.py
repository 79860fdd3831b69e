"""Fine-tune a LoRA adapter in stages, each of which resumes where it stopped."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import (
    Trainer,
    TrainerCallback,
    TrainerControl,
    TrainerState,
    TrainingArguments,
    set_seed,
)

from reflectory_shared.runtime import choose_device, has_bfloat16

LEARNING_RATE = 5e-4
LORA_RANK = 8
CHECKPOINT_STEPS = 50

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

    def begin(self) -> None:
        self.out.mkdir(parents=True, exist_ok=True)  # A bad path fails before the training.
        set_seed(self.seed)


@dataclass(frozen=True)
class Objective:
    """What a head's outputs mean. Both functions take logits and targets."""

    name: str
    labels: Sequence[str]
    loss: Loss = field(repr=False)
    merit: Callable[[torch.Tensor, torch.Tensor], float] = field(repr=False)


@dataclass(frozen=True)
class Stage:
    """One shuffled pass over batches. Of `checks` validations, the best by merit is kept.

    `loss` takes the place of the objective's, and `collate` of the tuner's.
    """

    name: str
    train: Sequence[Any]
    validation: Sequence[Any]
    checks: int
    loss: Loss | None = field(default=None, repr=False)
    collate: Callable[[list[Any]], Any] | None = field(default=None, repr=False)


class Tuner:
    """Adds an adapter to `pretrained`. `collate` turns a list of batches into its inputs."""

    def __init__(
        self,
        run: Run,
        pretrained: Any,
        collate: Callable[[list[Any]], Any],
        objective: Objective | None = None,
        **adapter: Any,
    ) -> None:
        self._run, self._collate, self._objective = run, collate, objective
        self._recipe = repr((run.base, objective, run.seed, LEARNING_RATE, LORA_RANK))
        config = LoraConfig(
            r=LORA_RANK, lora_alpha=2 * LORA_RANK, target_modules="all-linear", **adapter
        )
        model = get_peft_model(pretrained, config)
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

    def train_halfway(self, stage: Stage) -> None:
        """End between the weights before and after a stage, which keeps what each is good at."""
        before = {
            n: w.detach().clone() for n, w in self.model.named_parameters() if w.requires_grad
        }
        self.train(stage)
        for name, weight in self.model.named_parameters():
            if name in before:
                weight.data.lerp_(before[name].to(weight), 0.5)

    def save(self, card: str) -> None:
        self.model.half().save_pretrained(str(self._run.out))
        (self._run.out / "README.md").write_text(card, encoding="utf-8")

    def _trainer(self, stage: Stage, folder: Path) -> Trainer:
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
                metric_for_best_model="merit" if self._objective else "loss",
                logging_steps=CHECKPOINT_STEPS,
                dataloader_pin_memory=False,
                disable_tqdm=False,
                seed=self._run.seed,
            ),
            stage.collate or self._collate,
            stage.train,
            stage.validation,
            callbacks=[_CheckpointOften()],
            **_measures(self._objective, stage),
        )


def lower_layers(model: Any, tuned: int) -> str:
    """A pattern for the modules under the top `tuned` layers. No gradient has to pass them."""
    numbers = "|".join(map(str, range(model.config.num_hidden_layers - tuned)))
    return rf".*\.(layers?|h)\.({numbers})\..*"


def _measures(objective: Objective | None, stage: Stage) -> dict[str, Any]:
    """Without these, a model is trained and chosen by its own loss."""
    measures: dict[str, Any] = {}
    if loss := stage.loss or (objective.loss if objective else None):
        measures["compute_loss_func"] = lambda out, targets, **_: loss(out.logits.float(), targets)
    if objective:
        measures["compute_metrics"] = lambda seen: {
            "merit": objective.merit(torch.tensor(seen.predictions), torch.tensor(seen.label_ids))
        }
    return measures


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
