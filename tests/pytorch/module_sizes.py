"""Gives four modules of `burro show --torch` inputs of other sizes, and exports each with a free batch size."""

import runpy

import torch


def load(name: str) -> torch.nn.Module:
    return runpy.run_path(f"{name}/net.py")["load"](f"{name}/model.safetensors")


def refuses(net: torch.nn.Module, *shape: int) -> bool:
    try:
        net(torch.zeros(shape))
    except (RuntimeError, ValueError):
        return True
    return False


def main() -> None:
    classifier, image_filter, language, table = (load(name) for name in ("classifier", "filter", "language", "table"))
    assert all(refuses(classifier, *shape) for shape in ((1, 16, 16), (1, 1, 4, 16), (2, 8, 8, 1), (1, 128)))
    assert refuses(table, 2, 4) and refuses(language, 1, 16) and refuses(image_filter, 1, 3, 8, 8)

    # Away from the border, a part of a large picture gives what that part alone does.
    picture = torch.rand(1, 16, 16)
    assert torch.allclose(image_filter(picture)[..., :7, :7], image_filter(picture[:, :8, :8])[..., :7, :7], atol=1e-6)
    prompts = torch.randint(128, (2, 8))
    assert torch.allclose(language(prompts[:, :4]), language(prompts)[..., :4], atol=1e-5)

    for net, x in ((classifier, torch.rand(7, 8, 8)), (table, torch.rand(7, 2)), (language, torch.randint(9, (7, 8)))):
        exported = torch.export.export(net, (x[:4],), dynamic_shapes=({0: torch.export.Dim("batch")},)).module()
        assert torch.allclose(exported(x), net(x), atol=1e-5)
    print("all sizes are right")


if __name__ == "__main__":
    main()
