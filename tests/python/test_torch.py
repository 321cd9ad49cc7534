import numpy
import pytest
import torch
import torchvision
from torch import nn
from torch.nn import functional

import burro


def pair(inputs, outputs):
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True),
                         nn.Conv2d(outputs, outputs, 3, padding="same"), nn.ReLU())


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = nn.ModuleList([pair(3, 4), pair(4, 8), pair(8, 16)])
        self.enlarge = nn.ModuleList([nn.ConvTranspose2d(16, 8, 2, stride=2), nn.Upsample(scale_factor=2)])
        self.up = nn.ModuleList([pair(16, 8), pair(12, 4)])
        self.last = nn.Conv2d(4, 3, 1)

    def forward(self, x):
        skips = []
        for block in self.down:
            x = block(functional.max_pool2d(x, 2) if skips else x)
            skips.append(x)
        for enlarge, block, skip in zip(self.enlarge, self.up, skips[1::-1]):
            x = enlarge(x)
            x = block(torch.cat([skip, functional.pad(x, [0, skip.size(3) - x.size(3), 0, 0])], dim=1))
        return self.last(x)


class Calls(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function, self.first, self.second = function, nn.Linear(6, 6), nn.Linear(6, 6)

    def forward(self, x):
        return self.function(self, x)


def with_statistics(module, example):
    """A new net's outputs all but vanish, until its batch norms have seen some samples."""
    for layer in module.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1
    module.train()(example)
    return module.eval()


@pytest.mark.parametrize("make, sides, targets", [
    (lambda: torchvision.models.resnet18(num_classes=3), (3, 40, 40), ()),
    (lambda: torchvision.models.resnext50_32x4d(num_classes=3), (3, 40, 40), ()),
    (lambda: torchvision.models.mobilenet_v2(num_classes=3), (3, 40, 40), ()),
    (UNet, (3, 16, 12), (16, 12)),
    (lambda: nn.Sequential(nn.Flatten(), nn.Linear(12, 9), nn.LayerNorm(9), nn.GELU(), nn.Dropout(0.2),
                           nn.Linear(9, 3)),
     (1, 3, 4), ())], ids=["resnet18", "resnext50", "mobilenet", "unet", "mlp"])
def test_a_module_is_fine_tuned_and_comes_back(make, sides, targets):
    torch.manual_seed(0)
    x, y = torch.randn(8, *sides), torch.arange(8 * int(numpy.prod(targets))).reshape(8, *targets) % 3
    module = with_statistics(make(), x)
    before = module(x).detach()
    net, init = burro.from_torch(module, x[:2])
    run = burro.train(net, x, y, init=init, steps=2, optimizer={"name": "sgd", "rate": 1e-3}, device="cpu")
    ours = run.predict(x, logits=True)
    assert abs(ours - before.numpy()).max() > 1e-5
    for back in run.to_torch(), run.to_torch(module):
        numpy.testing.assert_allclose(back(x).detach().numpy(), ours, atol=1e-3 * abs(ours).max())


@pytest.mark.parametrize("module, named", [
    (nn.Sequential(nn.Linear(6, 6), nn.Softplus()), "Softplus"),
    (nn.Sequential(nn.BatchNorm1d(6, eps=1e-3)), "BatchNorm1d .* eps=0.001"),
    (Calls(lambda self, x: self.first(x).exp()), "exp"),
    (Calls(lambda self, x: self.first(x) * 2), "mul"),
    (Calls(lambda self, x: self.first(x) + self.second.bias), "second_bias"),
    (Calls(lambda self, x: self.first(self.first(x))), "called twice"),
    (Calls(lambda self, x: x if x.sum() > 0 else -x), "cannot trace"),
    (Calls(lambda self, x: ((a := self.first(x)) + x) * self.second(a)), "do not nest"),
    (Calls(lambda self, x: (a := self.first(x)).relu_() + a), "differ")])
def test_anything_else_is_refused_by_name(module, named):
    with pytest.raises(burro.InputError, match=named):
        burro.from_torch(module, torch.randn(4, 6))
