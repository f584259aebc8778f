"""Images as tables."""

from typing import Any

import numpy as np

from infoscape.data.columns import Array
from infoscape.engine.budget import Demand
from infoscape.errors import InfoscapeError, whole_number


def patches(images: Any, size: int, *, stride: int = 1) -> Array:
    """Every `size` by `size` window of a stack of images, as a table with a row for each window.

    Parameters
    ----------
    images
        An array of images by height by width, with or without a last axis of channels. Square images may be
        flattened, one to a row.
    size
        The side of a window, whose pixels are flattened by rows.
    stride
        The pixels from one window to the next.
    """
    size, stride, stack = whole_number("size", size), whole_number("stride", stride), _image_stack(images)
    if size > min(stack.shape[1:3]):
        raise InfoscapeError(f"size is {size}, but the images are {stack.shape[1]} by {stack.shape[2]}. Lower it.")
    windows = np.lib.stride_tricks.sliding_window_view(stack, (size, size), axis=(1, 2))[:, ::stride, ::stride]
    demand = Demand(windows[..., 0, 0, 0].size, windows.nbytes, 0)
    if obstacle := demand.obstacle(threads=1):
        raise InfoscapeError(f"There are {demand.subsets:,} windows, {obstacle}. Use a larger stride or fewer images.")
    return np.moveaxis(windows, 3, -1).copy().reshape(-1, size * size * stack.shape[3])


def _image_stack(images: Any) -> Array:
    """Images by height by width by channels."""
    try:
        stack = np.asarray(images)
    except ValueError:
        raise InfoscapeError("The images differ in shape. Pass images of one height and width.") from None
    if stack.ndim == 2 and (side := round(stack.shape[1] ** 0.5)) ** 2 == stack.shape[1]:
        stack = stack.reshape(len(stack), side, side)
    if stack.ndim not in (3, 4) or not stack.size:
        raise InfoscapeError(
            f"images has shape {stack.shape}. Pass images by height by width; for one image, pass image[None]."
        )
    return stack if stack.ndim == 4 else stack[..., None]
