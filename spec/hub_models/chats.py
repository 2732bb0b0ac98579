"""What transformers answers in a chat, taking the likeliest token each time."""

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer


def chat(folder, cases):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)

    def answer(case):
        messages = [{"role": "system", "content": case["system"]}] if "system" in case else []
        messages.append({"role": "user", "content": case["question"]})
        prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        ids = model.generate(**prompt, max_new_tokens=case["max_tokens"], do_sample=False)[0]
        return tokenizer.decode(ids[prompt["input_ids"].shape[1]:], skip_special_tokens=True)

    return [answer(case) for case in cases]
