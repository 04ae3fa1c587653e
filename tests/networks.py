"""Tiny untrained networks in Transformers' format, of the architectures that training starts from."""

import torch


def save_tiny(kind, folder):
    import transformers as t

    torch.manual_seed(0)
    vit = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    if kind == "resnet":
        sizes = {"embedding_size": 32, "hidden_sizes": [32, 32, 64, 64], "depths": [1] * 4}
        model = t.ResNetModel(t.ResNetConfig(**sizes, layer_type="basic"))
    elif kind == "dinov2":
        model = t.Dinov2Model(t.Dinov2Config(**vit, image_size=56, patch_size=14))
    else:
        experts = {"num_experts": 2, "part_features": 8}
        backbone = t.VitPoseBackboneConfig(**vit, **experts, image_size=[64, 48], out_indices=[1])
        model = t.VitPoseForPoseEstimation(t.VitPoseConfig(backbone_config=backbone, num_labels=17))
    model.save_pretrained(folder)
    return str(folder)
