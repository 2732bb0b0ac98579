"""What transformers and sentence-transformers give for texts. A case's "repeat" makes its text that many times as long."""

import warnings

import torch
import transformers
from sentence_transformers import SentenceTransformer
from transformers import AutoTokenizer

warnings.filterwarnings("ignore", "Tokenizer does not support real words")
torch.set_grad_enabled(False)


def span(text, start, stop):
    """From characters counted from 0 to bytes counted from 1, without white space at either end."""
    start += len(text[start:stop]) - len(text[start:stop].lstrip())
    part = text[start:stop].rstrip()
    first = len(text[:start].encode()) + 1
    return {"text": part, "start": first, "stop": first + len(part.encode()) - 1}


def windows(tokenizer, first, second=None):
    """The last text in windows that overlap by half, up to 128 tokens."""
    length = tokenizer.model_max_length
    room = length - len(tokenizer([first], [""])["input_ids"][0] if second else tokenizer("")["input_ids"])
    encoded = tokenizer(first, second, truncation="only_second" if second else True, stride=min(room // 2, 128),
                        return_overflowing_tokens=True)
    for index, encoding in enumerate(encoded.encodings):
        yield encoding, {name: torch.tensor([encoded[name][index]]) for name in tokenizer.model_input_names}


def classifier(folder, cases):
    own = transformers.pipeline("text-classification", folder, top_k=None)

    def classify(text, candidates=None, template="This example is {}.", multi_label=False, pair=None, truncate=False):
        if candidates:
            zero_shot = transformers.pipeline("zero-shot-classification", own.model, tokenizer=own.tokenizer)
            found = zero_shot(text, candidates, hypothesis_template=template, multi_label=multi_label)
            return [{"class": candidates.index(label), "label": label, "score": score}
                    for label, score in zip(found["labels"], found["scores"])]
        classes = {label: index for index, label in own.model.config.id2label.items()}
        found = own([{"text": text, "text_pair": pair}], truncation=truncate)[0]
        return [{"class": classes[category["label"]], **category} for category in found]

    return [[classify(text, **case.get("options", {})) for text in case["texts"]] for case in cases]


def reranker(folder, cases):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)

    def score(query, passage, truncate=False):
        if truncate:
            return model(**tokenizer(query, passage, truncation=True, return_tensors="pt")).logits.item()
        return max(model(**inputs).logits.item() for _, inputs in windows(tokenizer, query, passage))

    def rank(case):
        scores = [score(case["query"], passage, **case.get("options", {})) for passage in case["passages"]]
        return sorted(({"index": index, "score": score} for index, score in enumerate(scores, 1)), key=lambda r: -r["score"])

    return [rank(case) for case in cases]


def tagger(folder, cases):
    pipeline = transformers.pipeline("token-classification", folder, aggregation_strategy="first")

    def tag(text):
        # Each token takes its scores from the window where it is farthest from an edge; the pipeline groups them.
        best = {}
        first = 0
        for encoding, inputs in windows(pipeline.tokenizer, text):
            scores = pipeline.model(**inputs).logits[0].softmax(-1).numpy()
            own = [position for position, sequence in enumerate(encoding.sequence_ids) if sequence is not None]
            for index, position in enumerate(own):
                if first + index not in best or index > best[first + index][0]:
                    best[first + index] = (len(own) - 1 - index, encoding.ids[position], scores[position], encoding.offsets[position])
            first += len(own) - min(len(own) // 2, 128)
        if not best:
            return []
        _, ids, scores, offsets = zip(*best.values())
        tokens = pipeline.gather_pre_entities(text, ids, scores, offsets, [0] * len(ids), "first")
        found = [entity for entity in pipeline.aggregate(tokens, "first") if entity["entity_group"] != "O"]
        if len(ids) + 2 <= pipeline.tokenizer.model_max_length:
            found = pipeline(text)
        entities = [{"label": e["entity_group"], "score": float(e["score"]), **span(text, e["start"], e["end"])} for e in found]
        return [entity for entity in entities if entity["text"]]

    return [[tag(text * case.get("repeat", 1)) for text in case["texts"]] for case in cases]


def answerer(folder, cases):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(folder)

    def answers(question, passage, max_tokens=30):
        for encoding, inputs in windows(tokenizer, question, passage):
            outputs = model(**inputs)
            in_passage = torch.tensor([sequence == 1 for sequence in encoding.sequence_ids])
            shares = in_passage | (torch.arange(len(in_passage)) == 0)
            start, stop = (logits[0].masked_fill(~shares, -torch.inf).softmax(0) * in_passage
                           for logits in (outputs.start_logits, outputs.end_logits))
            scores = torch.outer(start, stop).triu().tril(max_tokens - 1)
            first, last = divmod(scores.argmax().item(), len(scores))
            yield {"score": scores.max().item(), **span(passage, encoding.offsets[first][0], encoding.offsets[last][1])}

    def passage_of(case):
        return case.get("filler", "") * case.get("repeat", 1) + case["passage"]

    return [max(answers(case["question"], passage_of(case), **case.get("options", {})), key=lambda a: a["score"])
            for case in cases]


def embedder(folder, cases):
    model = SentenceTransformer(folder, device="cpu")
    return [model.encode([text * case.get("repeat", 1) for text in case["texts"]], **case.get("options", {})).tolist()
            for case in cases]


def writer(folder, cases):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    names = {"max_tokens": "max_new_tokens", "beams": "num_beams", "repeat_penalty": "repetition_penalty"}

    def write(case):
        options = {names[name]: value for name, value in case.get("options", {}).items()}
        ids = model.generate(**tokenizer(case["prompt"], return_tensors="pt"), **options)[0].tolist()
        opening = 1 if model.generation_config.forced_bos_token_id is None else 2
        return {"text": tokenizer.decode(ids, skip_special_tokens=True),
                "ids": ids[opening:-1] if ids[-1] == tokenizer.eos_token_id else ids[opening:]}

    return [write(case) for case in cases]
