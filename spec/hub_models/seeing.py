"""What transformers says about pictures. A case is a list of turns, each a text with any of examples/photos."""

from pathlib import Path

import torch
import transformers
from PIL import Image

PHOTOS = Path(__file__).parents[2] / "examples/photos"


def converse(model, processor, case):
    """Gives the ids and the text of each greedy reply, and the inputs of the last."""
    messages, pictures, replies = [], [], []
    for turn in case["turns"]:
        shown = [Image.open(PHOTOS / name).convert("RGB") for name in turn.get("pictures", [])]
        pictures += shown
        parts = [{"type": "image"}] * len(shown) + [{"type": "text", "text": turn["text"]}]
        messages.append({"role": "user", "content": parts})
        prompt = processor.apply_chat_template(messages, add_generation_prompt=True)
        splits = case.get("tiles", False)
        inputs = processor(text=prompt, images=pictures or None, do_image_splitting=splits, return_tensors="pt")
        penalty = case.get("repeat_penalty", 1.0)
        written = model.generate(**inputs, max_new_tokens=case["max_tokens"], do_sample=False, repetition_penalty=penalty)
        ids = [id for id in written[0, inputs.input_ids.shape[1] :].tolist() if id != processor.tokenizer.eos_token_id]
        replies.append({"ids": ids, "text": processor.decode(ids, skip_special_tokens=True)})
        messages.append({"role": "assistant", "content": [{"type": "text", "text": replies[-1]["text"]}]})
    return replies, inputs


def load(folder):
    model = transformers.AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.float32)
    return model.eval(), transformers.AutoProcessor.from_pretrained(folder)


def see(folder, cases):
    model, processor = load(folder)
    return [converse(model, processor, case)[0] for case in cases]
