"""Augmentation: the card's mild changes for any picture, and heavy wear for synthetic ones."""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from glimt.receipt.vqa.preprocessing import HEIGHT, WIDTH
from glimt.synth.rng import Rng
from glimt.train.noise import Noise

Pixels = NDArray[np.uint8]


def retouch(rng: Rng, image: Pixels) -> Pixels:
    """The card's changes of contrast, brightness and sharpness."""
    contrast, brightness = rng.uniform(0.8, 1.2), rng.uniform(0.85, 1.15)
    mean = cv2.mean(image)[0]
    levels = ((np.arange(256) - mean) * contrast + mean) * brightness
    changed = cv2.LUT(image, levels.clip(0, 255).astype(np.uint8))
    if rng.chance(0.3):
        changed = cv2.GaussianBlur(changed, (5, 5), rng.uniform(0.3, 0.9))
    return np.asarray(changed, np.uint8)


def tilt(rng: Rng, image: Pixels) -> Pixels:
    """The card's small rotation. A synthetic picture gets its own from the camera."""
    if rng.chance(0.5):
        return image
    turn = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), rng.uniform(-1.5, 1.5), 1.0)
    turned = cv2.warpAffine(image, turn, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(turned, np.uint8)


def compress(rng: Rng, image: Pixels) -> Pixels:
    """The picture after saving it as a JPEG."""
    _, saved = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, rng.between(25, 85)))
    return np.asarray(cv2.imdecode(saved, cv2.IMREAD_GRAYSCALE), np.uint8)


@torch.no_grad()
def wear(images: Tensor, generator: torch.Generator | None = None) -> Tensor:
    """Blur, stroke weight, thermal fading, shadows and sensor noise, on bytes [N, 1, H, W]."""
    noise = Noise(images, generator)
    between, field = noise.between, noise.field
    x = images.float() / 255
    middle = x[:, :, 60:260:4, 200:472:4].flatten(1).sort(1).values
    paper = middle[:, middle.shape[1] * 3 // 4].view(-1, 1, 1, 1)

    ink = (paper - x).clamp(min=0)
    ink = ink * (1 - between(0.2, 0.8, 0.2) * (field(160, 336) > 0.62))  # broken strokes
    ink = _blur(ink, between(0.4, 1.25, 0.6, 0.1))
    ink = (ink * between(1, 1.8, 0.35, 1)).minimum(paper)  # stroke weight
    ink = ink * between(0.4, 1, 0.4, 1) * (1 - between(0.2, 0.65, 0.3) * field(5, 8))  # fading
    ink = ink * (1 - between(0.3, 0.8, 0.15) * field(1, 300) ** 4)  # weak dots in the print head

    x = ((torch.maximum(x, paper) - ink) * between(1, 1.2, 0.35, 1)).clamp(max=1)  # exposure
    x = x * (1 - between(0.05, 0.5, 0.5) * field(3, 4))  # shadows
    x = x * (1 - between(0.02, 0.15, 0.3) * field(14, 24))  # creases
    x = x - between(0.1, 0.6, 0.15) * (field(107, 224) > 0.975)  # dirt
    x = x + between(0, 0.035, 0.6) * noise.grain(x)
    return (x.clamp(0, 1) * 255).round().to(torch.uint8)


def where_worn(images: Tensor, worn: Tensor) -> Tensor:
    """The pictures, with wear on those that `worn` [N] marks."""
    return torch.where(worn.view(-1, 1, 1, 1), wear(images), images)


def _blur(x: Tensor, sigma: Tensor) -> Tensor:
    """A Gaussian blur with its own width for each picture."""
    taps = torch.exp(-0.5 * (torch.arange(-3, 4, device=x.device) / sigma) ** 2)
    taps = taps / taps.sum(-1, keepdim=True)
    x = F.conv2d(x.transpose(0, 1), taps, padding=(0, 3), groups=len(taps))
    return F.conv2d(x, taps.transpose(2, 3), padding=(3, 0), groups=len(taps)).transpose(0, 1)
