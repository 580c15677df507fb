"""The training objective: the losses of both papers, each term switched on by its weight."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from components.losses.contrast import ContrastLoss
from components.losses.reconstruction import Reconstruction, log_error, squared_errors
from components.models.devices import place
from components.recipes.schema import LossSettings

Batch = dict[str, Tensor]


class Objective:
    def __init__(
        self,
        settings: LossSettings,
        teacher: nn.Module,
        contrast: ContrastLoss | None,
        device: torch.device,
    ) -> None:
        self._settings, self._teacher, self._contrast = settings, teacher, contrast
        self._reconstruction = place(Reconstruction(), device)

    def __call__(self, student: nn.Module, batch: Batch, contrast: bool) -> dict[str, Tensor]:
        """`loss` to minimise, each of its unweighted terms, and the batch's `psnr`."""
        settings, clear = self._settings, batch["clear"]
        thermal = [batch["thermal"]] if "thermal" in batch else []
        output = student(batch["hazy"], *thermal).float()
        heat = thermal[0][:, :1] if settings.objective == "fusion" else None
        # L1 is always reported, so that runs can be compared, but may have no part in the loss.
        compared = output if settings.l1 else output.detach()
        terms = {"l1": (settings.l1, self._reconstruction.intensity(compared, clear, heat))}
        if settings.psnr:
            terms["log_error"] = settings.psnr, log_error(output, clear)
        if settings.gradient:
            terms["gradient"] = (
                settings.gradient,
                self._reconstruction.gradient(output, clear, heat),
            )
        if settings.consistency:
            with torch.no_grad():
                target = self._teacher(batch["other0"], *thermal).float()
            terms["consistency"] = settings.consistency, functional.l1_loss(output, target)
        if contrast:
            terms["contrast"] = settings.contrast.weight, self._contrast_term(output, batch)

        with torch.no_grad():
            psnr = -10 * squared_errors(output.clamp(0, 1), clear).mean().clamp_min(1e-10).log10()
        loss = torch.stack([weight * value for weight, value in terms.values()]).sum()
        return {"loss": loss, "psnr": psnr} | {name: value for name, (_, value) in terms.items()}

    def _contrast_term(self, output: Tensor, batch: Batch) -> Tensor:
        assert self._contrast is not None
        settings = self._settings.contrast
        names = ["hazy"]
        if settings.kind == "carl":
            names += [f"other{index}" for index in range(settings.other_densities)]
            names += [name for name in batch if name.startswith("restored")]
        images = [output, batch["clear"], *(batch[name] for name in names)]
        if settings.size:
            images = [functional.adaptive_avg_pool2d(image, settings.size) for image in images]
        loss: Tensor = self._contrast(images[0], images[1], images[2:])
        return loss
