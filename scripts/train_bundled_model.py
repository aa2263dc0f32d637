"""Make the bundled model and its twin from the corpora whose licences allow it.

usage: python -m scripts.train_bundled_model [--word-vectors] [--leave-out CORPUS]... [--steps N]
                                             [--out DIR]

The bundled model has to work on talk that is unlike these corpora. So beside the default preset's
batches it gets meetings recut as dialogues, text without question marks, single stretches of talk
with their own word frequencies, and batches whose content words are swapped for others.

The model and its twin share their first steps, which are taken without the stylebook.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.numpy import load_file, save_file

from benchmarks import CORPORA
from entrain_core import read_corpus
from entrain_core.corpus.words import spans
from entrain_core.speech.pretrained import download_file
from entrain_core.style import record
from entrain_core.style.config import ModelConfig, preset
from entrain_core.style.contexts import spoken_utterances
from entrain_core.style.model import build_network
from entrain_core.style.networks import StylebookNetwork
from entrain_core.style.spelling import split_words
from entrain_core.style.stylebook import ContextualStylebook
from entrain_core.style.training.fitting import calibrated, make_examples, validation_on
from entrain_core.style.training.sampling import (
    RUN,
    BatchSampler,
    TrainingBatch,
    ranking_sampler,
    with_masking,
)
from entrain_core.style.training.splits import split_conversations
from entrain_core.style.training.style_objective import ActLabels, SpeakerSampler, train_stylebook
from entrain_core.style.training.trainer import Trainer
from entrain_core.style.vocabulary import (
    VECTOR_WIDTH,
    VECTORS_FOLDER,
    TokenizedTexts,
    Vocabulary,
    count_words,
)

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"

RECIPE = {"pretrained": False, "learning_rate": 6e-3, "weight_decay": 0.3, "dropout": 0.05}
STEPS, SHARED_STEPS = 6000, 0.85
# Each corpus's share of the batches, as written and without question marks.
SHARES = {
    "ami": (0.13, 0.05),
    "ami as dialogues": (0.06, 0.14),
    "cabnc": (0, 0.42),
    "casino": (0.035, 0.015),
    "persuasion": (0.07, 0.03),
    "primock": (0.025, 0.025),
}
STRETCH_SHARE, STRETCH_SIZES = 0.5, (600, 2000)
SWAPPED_SHARE = 0.45
UNADAPTED_SHARE = 0.15
VALIDATION_CONTEXTS = 500  # Per corpus.

STYLEBOOK_STEPS = 900
STYLEBOOK_TURNS = (
    *("ami", "cabnc", "persuasion", "ami", "cabnc", "casino", "ami", "cabnc", "primock"),
)

Corpora = dict[str, pd.DataFrame]


def make_word_vectors() -> None:
    """Keep the teacher's ASCII word pieces, on their leading principal components, in 8 bits."""
    weights = load_file(download_file(TEACHER, "model.safetensors"))
    pieces = download_file(TEACHER, "vocab.txt").read_text(encoding="utf-8").split("\n")[:-1]
    kept = [n for n, p in enumerate(pieces) if p.isascii() and (p == "[" or p[0] != "[")]
    table = weights["embeddings.word_embeddings.weight"][kept]
    table = table - table.mean(0)
    table = table @ np.linalg.eigh(table.T @ table)[1][:, ::-1][:, :VECTOR_WIDTH]
    rounded = np.clip(np.round(table / table.std() * 24), -127, 127).astype(np.int8)
    VECTORS_FOLDER.mkdir(parents=True, exist_ok=True)
    save_file(
        {"vectors": np.pad(rounded, [(1, 0), (0, 0)])}, VECTORS_FOLDER / "vectors.safetensors"
    )
    listed = "".join(f"{piece}\n" for piece in ["[UNK]", *(pieces[n] for n in kept)])
    (VECTORS_FOLDER / "pieces.txt").write_text(listed, encoding="utf-8")


def read_parts(names: list[str]) -> tuple[Corpora, Corpora]:
    """Each corpus's training and validation utterances. A test split of its own is unused."""
    training, validation = {}, {}
    for name in names:
        corpus = read_corpus(CORPORA / name)
        table = spoken_utterances(corpus)
        part = table["conversation"].map(split_conversations(corpus.conversations, 0.05, 0))
        if "split" not in corpus.conversations:
            part = part.replace("test", "validation")
        training[name], validation[name] = table[part == "train"], table[part == "validation"]
    return training, validation


def shared_words(corpora: Corpora, count: int) -> list[str]:
    """The words with the highest geometric mean frequency, which no single corpus's topic has."""
    counts = pd.DataFrame({name: count_words(table["spoken"]) for name, table in corpora.items()})
    shares = (counts / counts.sum()).fillna(0)
    return list(np.log(shares + 2e-5).mean(axis=1).nlargest(count).index)


def without_question_marks(utterances: pd.DataFrame) -> pd.DataFrame:
    return utterances.assign(spoken=utterances["spoken"].str.replace("[?!]", " ", regex=True))


def as_pairs(utterances: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Meetings as dialogues: in each stretch its two most active speakers, in longer turns."""
    stretch = utterances.groupby("conversation").cumcount() // 50
    activity = utterances.groupby(["conversation", stretch, "speaker"])["spoken"].transform("size")
    rank = activity.groupby([utterances["conversation"], stretch]).rank("dense", ascending=False)
    pair = utterances[rank <= 2]
    breaks = np.random.default_rng(seed).random(len(pair)) < 0.2
    who = pair[["conversation", "speaker"]]
    opens = (who != who.shift()).any(axis=1)
    joined = {"conversation": "first", "speaker": "first", "spoken": " ".join}
    return pair.groupby((opens | breaks).cumsum()).agg(joined)


class View:
    """Batches from one corpus in one form. In a mixed batch, the form would reveal the answer."""

    def __init__(self, table: pd.DataFrame, vocabulary: Vocabulary, config: ModelConfig) -> None:
        self.vocabulary, self.size = vocabulary, config.batch_size
        self.examples = make_examples(table, vocabulary, config)
        self.sampler, self.pool = ranking_sampler(self.examples, config), self.examples.pool
        self.adapted = self._adapted_to(self.examples.responses)
        is_content = [
            word.isalpha() and len(word) > 3 and word not in vocabulary.function_words
            for word in self.examples.texts.spelling
        ]
        self.content = np.flatnonzero(is_content)

    def _adapted_to(self, numbers: np.ndarray) -> TokenizedTexts:
        """The texts, with the surprisal that some of them give the words that they use."""
        texts = self.examples.texts
        tokens = texts.tokens[spans(texts.starts[numbers], texts.lengths[numbers])]
        types, counts = np.unique(tokens, return_counts=True)
        words = [texts.spelling[each] for each in types]
        adapted = replace(self.vocabulary, corpus_counts=dict(zip(words, counts, strict=True)))
        surprisal = texts.surprisal.copy()
        surprisal[types] = adapted.surprisal(words)
        return replace(texts, surprisal=surprisal)

    def batch(self, number: int, rng: np.random.Generator) -> TrainingBatch:
        batch, texts = self.sampler.batch_at(number), self.adapted
        if rng.random() < STRETCH_SHARE:
            # Like a corpus with a narrow vocabulary: false responses share the true one's topic.
            size = rng.choice(STRETCH_SIZES)
            stretch = self.pool[rng.integers(len(self.pool) - size) :][:size]
            rows = rng.permutation(stretch.reshape(-1, RUN))[: self.size // RUN].T.ravel()
            contexts, responses = self.examples.contexts[rows], self.examples.responses[rows]
            runs = np.arange(self.size) % (self.size // RUN)
            batch = TrainingBatch(texts, contexts, responses, runs=runs)
            texts = self._adapted_to(self.examples.responses[stretch])
        if rng.random() < UNADAPTED_SHARE:
            texts = self.examples.texts
        if rng.random() < SWAPPED_SHARE:
            return replace(batch, texts=self._swapped(texts, rng), runs=None)
        return replace(batch, texts=texts)

    def _swapped(self, texts: TokenizedTexts, rng: np.random.Generator) -> TokenizedTexts:
        """Gives half of the content words another word's features. Repetitions are preserved."""
        chosen = self.content[rng.random(len(self.content)) < 0.5]
        source = np.arange(len(texts.spelling))
        source[chosen] = rng.choice(self.content, len(chosen))
        rarity = texts.rarity[source]
        rarity[chosen[rng.random(len(chosen)) < 0.5]] = 1
        features = {
            name: getattr(texts, name)[source] for name in ("pieces", "vectors", "style_word")
        }
        return replace(texts, rarity=rarity, **features)


def mixed_sampler(
    corpora: Corpora, vocabulary: Vocabulary, config: ModelConfig, steps: int
) -> BatchSampler:
    if "ami" in corpora:
        corpora = corpora | {"ami as dialogues": as_pairs(corpora["ami"], config.seed)}
    views, shares = [], []
    for name, table in corpora.items():
        for form, share in zip((table, without_question_marks(table)), SHARES[name], strict=True):
            if share:
                views.append(View(form, vocabulary, config))
                shares.append(share)
    order = np.random.default_rng(config.seed).choice(len(views), steps, p=shares / np.sum(shares))

    def batch_at(step: int) -> TrainingBatch:
        number = int((order[:step] == order[step]).sum())
        return views[order[step]].batch(number, np.random.default_rng([config.seed, step, 1]))

    return with_masking(BatchSampler(batch_at, steps), vocabulary.function_words)


def make_stylebook(
    corpora: Corpora, vocabulary: Vocabulary, config: ModelConfig
) -> ContextualStylebook:
    """Trained on every corpus's speakers and openings, and on AMI's dialogue acts."""
    samplers, labels = {}, None
    for name, table in corpora.items():
        examples = make_examples(table, vocabulary, config)
        samplers[name] = SpeakerSampler(table, examples.texts, examples.responses)
    if "ami" in corpora:
        labelled = corpora["ami"].dropna(subset="dialogue_act")
        labelled = labelled[~labelled["spoken"].map(split_words).map(tuple).duplicated()]
        labelled = pd.concat([labelled, without_question_marks(labelled)])
        texts = vocabulary.tokenize(list(labelled["spoken"]), config)
        labels = ActLabels(texts, labelled["dialogue_act"].factorize()[0])
    torch.manual_seed(config.seed)
    stylebook = ContextualStylebook(config)
    turns = [samplers[name] for name in STYLEBOOK_TURNS if name in samplers]
    train_stylebook(stylebook, turns, STYLEBOOK_STEPS, config.seed, labels=labels)
    return stylebook


def _report(name: str) -> Callable[..., None]:
    return lambda _, part, **details: print(f"\r{name}: {part:.1%}", end="", flush=True)


def train(names: list[str], steps: int, folder: Path) -> None:
    training, held_out = read_parts(names)
    config, plain = (preset("default", stylebook=has, **RECIPE) for has in (True, False))
    vocabulary = Vocabulary.learn(pd.concat(training.values())["spoken"], config)
    vocabulary = replace(vocabulary, style_words=shared_words(training, config.style_words))
    sampler = mixed_sampler(training, vocabulary, config, steps)
    validations = [
        validation_on(
            held_out[name],
            replace(vocabulary, corpus_counts=count_words(held_out[name]["spoken"])),
            config,
            VALIDATION_CONTEXTS,
        )
        for name in names
    ]
    # Without validation, the last weights are kept.
    unvalidated = validation_on(held_out[names[0]][:0], vocabulary, config, 0)
    trainer_of = partial(Trainer, sampler=sampler, validation=unvalidated, seconds=np.inf)

    torch.manual_seed(config.seed)
    shared = trainer_of(build_network(plain, vocabulary))
    folder.mkdir(parents=True, exist_ok=True)
    shared.run(folder / "checkpoint.safetensors", _report("Shared steps"), until=SHARED_STEPS)

    trained, validated = (
        np.unique(
            np.concatenate(
                [record.merge_fingerprints(record.fingerprints(table)) for table in part.values()]
            )
        )
        for part in (training, held_out)
    )
    for own, target in ((plain, folder / record.TWIN), (config, folder)):
        network: StylebookNetwork = build_network(own, vocabulary)
        network.load_state_dict(shared.network.state_dict(), strict=False)
        if own.stylebook:
            network.contextual_stylebook = make_stylebook(training, vocabulary, config)
        trainer = trainer_of(network)
        trainer.state = shared.state.model_copy(deep=True)
        history = trainer.run(progress=_report(target.name))
        model = calibrated(
            network, vocabulary, validations, sum(map(len, training.values())), history
        )
        model.network.half()
        record.write_fingerprints(target, trained, validated)
        model.save(target)
    (folder / "checkpoint.safetensors").unlink(missing_ok=True)


def main() -> None:
    names = [name for name in SHARES if " " not in name]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--word-vectors", action="store_true", help=f"remake them from {TEACHER}")
    parser.add_argument("--leave-out", action="append", choices=names, default=[])
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--out", type=Path, default=record.BUNDLED)
    arguments = parser.parse_args()
    if arguments.word_vectors:
        make_word_vectors()
    train(
        [name for name in names if name not in arguments.leave_out], arguments.steps, arguments.out
    )


if __name__ == "__main__":
    main()
