"""What transformers and timm make of a picture. A case names one of examples/photos, and may transpose it."""

import json
from pathlib import Path

import timm
import torch
import transformers
from PIL import Image

PHOTOS = Path(__file__).parents[2] / "examples/photos"


def picture_of(case):
    picture = Image.open(PHOTOS / case["picture"]).convert("RGB")
    return picture.transpose(Image.Transpose.TRANSPOSE) if case.get("transposed") else picture


def is_timm(folder):
    return "architecture" in json.loads(Path(folder, "config.json").read_text())


def open_timm(folder):
    model = timm.create_model(f"local-dir:{folder}", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    return model, transform


def run(kind, folder, cases):
    """Gives a model of transformers', its processor, and its outputs for each case."""
    model = kind.from_pretrained(folder, dtype=torch.float32).eval()
    processor = transformers.AutoImageProcessor.from_pretrained(folder)
    return model, processor, [model(**processor(picture_of(case), return_tensors="pt")) for case in cases]


@torch.no_grad()
def classify(folder, cases):
    if is_timm(folder):
        model, transform = open_timm(folder)
        names = dict(enumerate(model.pretrained_cfg.get("label_names") or []))
        scores = [model(transform(picture_of(case))[None])[0].softmax(0) for case in cases]
    else:
        model, _, outputs = run(transformers.AutoModelForImageClassification, folder, cases)
        names = model.config.id2label
        independent = model.config.problem_type == "multi_label_classification"
        scores = [output.logits[0].sigmoid() if independent else output.logits[0].softmax(0) for output in outputs]
    return [
        [
            {"class": index, "label": names.get(index, f"class {index}"), "score": row[index].item()}
            for index in row.argsort(descending=True)[:5].tolist()
        ]
        for row in scores
    ]


@torch.no_grad()
def embed(folder, cases):
    if is_timm(folder):
        model, transform = open_timm(folder)
        model.reset_classifier(0)
        return [model(transform(picture_of(case))[None])[0].tolist() for case in cases]
    _, _, outputs = run(transformers.AutoModel, folder, cases)
    return [output.pooler_output.flatten().tolist() for output in outputs]


@torch.no_grad()
def detect(folder, cases):
    """Boxes are cut to the picture, as glnn's are, and given in shares of it."""
    model, processor, outputs = run(transformers.AutoModelForObjectDetection, folder, cases)
    results = []
    for output in outputs:
        found = processor.post_process_object_detection(output)[0]
        columns = found["labels"].tolist(), found["scores"].tolist(), found["boxes"].clamp(0, 1).tolist()
        objects = [
            {"class": index, "label": model.config.id2label[index], "score": score, "box": box}
            for index, score, box in zip(*columns)
        ]
        results.append(sorted(objects, key=lambda one: -one["score"]))
    return results
