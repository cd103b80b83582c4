"""Writes `expected.json`: what transformers' `Sam2Model` gives for a made picture. It needs torch and transformers.

`tests/suite/network/whole.rs` makes the same picture, and compares every so many of the numbers.
"""

import json
from pathlib import Path

import torch
from transformers import Sam2Model

REVISION = "de431c4043854a71d8101e17995dfe596bf101a5"
POINT = [100.0, 70.0]
BOX = [150.0, 20.0, 230.0, 110.0]
NUMBERS = 300


def picture(width: int, height: int) -> torch.Tensor:
    y, x, channel = torch.meshgrid(torch.arange(height), torch.arange(width), torch.arange(3), indexing="ij")
    in_disk = (x % 96 - 4 * channel - 40) ** 2 + (y % 112 - 64) ** 2 < 900
    colours = ((x * 7 + y * y + 31 * channel) % 61 + 150 * in_disk) / 255
    normalised = (colours - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    return normalised.permute(2, 0, 1)[None]


def sampled(tensor: torch.Tensor) -> list[float]:
    numbers = tensor.flatten()
    return [float(f"{number:.6g}") for number in numbers[:: len(numbers) // NUMBERS | 1].tolist()]


def outputs(sam: Sam2Model, width: int, height: int) -> dict[str, list[float]]:
    """The decoder sees the whole picture as a window in the middle of its usual 64x64 tokens."""
    pixels, columns, rows = picture(width, height), width // 16, height // 16
    sam.backbone_feature_sizes = [[side * rows, side * columns] for side in (4, 2, 1)]
    fine, middle, embedding = sam.get_image_embeddings(pixels)
    deep = sam.vision_encoder.backbone(pixels).intermediate_hidden_states[2]
    left, top = 32 - columns // 2, 32 - rows // 2
    window = (..., slice(top, top + rows), slice(left, left + columns))
    shift = torch.tensor([16 * left - 0.5, 16 * top - 0.5])
    point = ((torch.tensor(POINT) + shift)[None, None, None], torch.ones(1, 1, 1).int(), None)
    box = (None, None, (torch.tensor(BOX) + shift.repeat(2))[None, None])
    sam.mask_decoder.dynamic_multimask_via_stability = False
    found = {"deep": sampled(deep)}
    for name, prompt in {"point": point, "box": box}.items():
        sparse, dense = sam.prompt_encoder(*prompt, None)
        positions = sam.get_image_wide_positional_embeddings()[window]
        decoded = sam.mask_decoder(embedding, positions, sparse, dense[window], name == "point", [fine, middle])
        for part, tensor in zip(("logits", "qualities", "tokens"), decoded, strict=False):
            found[f"{name} {part}"] = sampled(tensor)
    return found


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    model = Sam2Model.from_pretrained("facebook/sam2.1-hiera-tiny", revision=REVISION).eval()
    sizes = {f"{width}x{height}": outputs(model, width, height) for width, height in [(256, 160), (1024, 1024)]}
    Path(__file__).with_name("expected.json").write_text(json.dumps(sizes, separators=(",", ":")) + "\n")
