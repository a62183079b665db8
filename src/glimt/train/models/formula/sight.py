"""The two ways in which the network looks at a picture: a grid of cells, or mark by mark."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.synth.formula.keypoints import CLASSES
from glimt.train.models.formula.layers import RELATION

CLOSE, WIDE, SHRINK = 28, 20, 4  # a mark's close view, and its wide one at a quarter of the scale
MOST_MARKS = 600
LEAST_SCORE = -2.5  # the logit above which a peak is a mark


def _convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
    )


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = _convolution(width, width), _convolution(width, width)
        nn.init.constant_(self.second.get_parameter("1.weight"), 0.2)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + self.second(F.relu(self.first(x), inplace=True)), inplace=True)


def cell_network(channels: tuple[int, ...], blocks: tuple[int, ...]) -> nn.Sequential:
    """A CNN of three stages that gives one vector for each 16 x 16 pixels."""
    layers: list[nn.Module] = [nn.PixelUnshuffle(4)]
    for inputs, outputs, count, stride in zip(
        (16, *channels), channels, blocks, (1, 2, 2), strict=False
    ):
        layers += [_convolution(inputs, outputs, stride), nn.ReLU(inplace=True)]
        layers += [_Residual(outputs) for _ in range(count)]
    return nn.Sequential(*layers)


class Finder(nn.Module):
    """Scores each pixel for being a mark."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.stem = nn.Conv2d(1, width, 8, 4, 2)
        self.body = nn.ModuleList(
            nn.Conv2d(width, width, 3, 1, gap, gap) for gap in (1, 2, 1, 1, 3, 1)
        )
        self.head = nn.Conv2d(width, 16, 1)
        nn.init.constant_(self.head.get_parameter("bias"), -4.0)

    def forward(self, ink: Tensor) -> Tensor:
        """[1, 1, H, W] to logits of the same shape."""
        x = F.relu(self.stem(ink * 3)).contiguous(memory_format=torch.channels_last)
        for convolution in self.body:
            x = F.relu(x + convolution(x))
        return F.pixel_shuffle(self.head(x).contiguous(), 4)

    def find(self, ink: Tensor) -> Tensor:
        """Rows of x and y: the pixels that score best within two pixels of themselves."""
        scores: Tensor = self(ink)[0, 0]
        padded = F.pad(scores, (2, 2, 2, 2), value=-100.0)
        places = (scores > LEAST_SCORE).nonzero()
        around = _windows(padded, places, 5).flatten(1)
        return places[around.argmax(1) == 12].flip(1)[:MOST_MARKS]


def _windows(plane: Tensor, corners: Tensor, side: int) -> Tensor:
    """[N, side, side]: the squares of a plane whose top left corners are these rows and columns."""
    steps, width = torch.arange(side, device=plane.device), plane.shape[1]
    starts = corners[:, 0] * width + corners[:, 1]
    return plane.flatten()[starts[:, None, None] + (steps[:, None] * width + steps)]


def views(ink: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """The close and the wide view round each point (x, y) of one picture [1, 1, H, W]."""
    corners = points.flip(1)
    close = _windows(F.pad(ink, (CLOSE // 2,) * 4)[0, 0], corners, CLOSE)
    small = F.pad(F.avg_pool2d(ink, SHRINK), (WIDE // 2,) * 4)
    return close, _windows(small[0, 0], corners // SHRINK, WIDE)


class Namer(nn.Module):
    """Describes a mark from its two views."""

    def __init__(self, channels: tuple[int, ...], width: int) -> None:
        super().__init__()
        first, second, third, hidden = channels
        self.close = nn.Sequential(
            nn.Conv2d(1, first, 6, 2, 1), nn.ReLU(inplace=True),
            nn.Conv2d(first, second, 3, 2), nn.ReLU(inplace=True),
            nn.Conv2d(second, third, 3), nn.ReLU(inplace=True),
        )  # fmt: skip
        self.join = nn.Linear(third * 16, hidden)
        self.wide = nn.Sequential(
            nn.Linear(WIDE * WIDE, hidden // 2), nn.ReLU(), nn.Linear(hidden // 2, hidden)
        )
        self.mix = nn.Sequential(
            nn.LayerNorm(hidden),
            nn.Linear(hidden, 2 * hidden),
            nn.GELU(),
            nn.Linear(2 * hidden, hidden),
        )
        self.out = nn.Sequential(nn.LayerNorm(hidden), nn.Linear(hidden, width))
        self.kinds = nn.Linear(width, CLASSES)  # for training only

    def forward(self, close: Tensor, wide: Tensor) -> Tensor:
        maps = self.close((close[..., None] * 3).permute(0, 3, 1, 2))  # channels last, in memory
        x = self.join(maps.permute(0, 2, 3, 1).flatten(1)) + self.wide(wide.flatten(1))
        described: Tensor = self.out(x + self.mix(x))
        return described


class Relations(nn.Module):
    """Describes where each mark lies as seen from each other one."""

    def __init__(self) -> None:
        super().__init__()
        self.hidden, self.out = nn.Linear(6, 2 * RELATION), nn.Linear(2 * RELATION, RELATION)
        nn.init.normal_(self.hidden.weight, std=0.8)
        nn.init.normal_(self.out.weight, std=0.25)

    def forward(self, points: Tensor) -> Tensor:
        """[B, N, 2] to [B, N, N, RELATION]."""
        offsets = points[:, None] - points[:, :, None]
        distances = (offsets.abs() / 5 + 1).log()
        features = [distances * offsets.sign(), distances - 1.5, (offsets / 4).tanh()]
        described: Tensor = self.out(F.relu(self.hidden(torch.cat(features, dim=-1))))
        return described
