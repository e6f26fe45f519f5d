"""Saves what each row brings to the model's two encoders, its language model and its loss.

Python loads this into the trainer from PYTHONPATH. It changes one thing: lmms-eval sends its inputs to "cuda"
whatever the device, and here they stay on the CPU.
"""

import os
import sys
from itertools import count
from pathlib import Path

# Not in launchers and short checks, for which importing torch would be most of the work.
if "LOCAL_RANK" in os.environ or sys.argv[0].endswith("lmms-eval"):
    import numpy as np
    import torch
    from transformers import BatchFeature

    folder, numbers, row = Path(os.environ["CLUEREEL_OBSERVED"]), count(), {}

    def array(tensor):
        return tensor.detach().float().numpy()

    def lowest_pixels(patches, grid, size):
        """Undoes the processor's cutting into blocks of 2 by 2 patches of 2 frames."""
        pairs, height, width = grid
        blocks = patches.view(pairs, height // 2, width // 2, 2, 2, 3, 2, size, size)
        return blocks[:, -1, :, 1, :, 0, :, -1, :].permute(0, 3, 1, 2, 4).reshape(2 * pairs, -1)

    def observe(module, args, kwargs, output):
        kind = type(module).__name__
        if kind.endswith("AudioEncoder"):
            row["sound"] = array(args[0] if args else kwargs["input_features"])
        elif kind.endswith("VisionEncoder"):
            grid = (kwargs["grid_thw"] if "grid_thw" in kwargs else args[1])[0].tolist()
            row["frames"] = array(lowest_pixels(args[0], grid, module.config.patch_size))
            row["pixels"] = grid[1] * grid[2] * module.config.patch_size**2
        elif isinstance(module, torch.nn.Embedding) and args[0].ndim == 2 and args[0].shape[0] == 1:
            if args[0].shape[1] > 1:  # A reply is generated one token at a time.
                row["tokens"] = args[0][0].numpy()
        elif kind.endswith("ThinkerTextModel") and kwargs["inputs_embeds"].shape[1] > 1:
            row["embeddings"] = array(kwargs["inputs_embeds"][0])
            row["positions"] = array(kwargs["position_ids"][-3, 0])
            if not module.training:
                save()

    def cross_entropy(logits, targets, *args, real=torch.nn.functional.cross_entropy, **kwargs):
        row["targets"] = targets[targets != -100].numpy()
        save()
        return real(logits, targets, *args, **kwargs)

    def save():
        np.savez(folder / f"{next(numbers):04}.npz", **row)
        row.clear()

    def to(self, *args, real=BatchFeature.to, **kwargs):
        return self if args[:1] == ("cuda",) and isinstance(args[0], str) else real(self, *args, **kwargs)

    torch.nn.modules.module.register_module_forward_hook(observe, with_kwargs=True)
    torch.nn.functional.cross_entropy, BatchFeature.to = cross_entropy, to
