"""The main job and `eval` with the real local models, against the sample's known timeline."""

import json
from importlib.util import find_spec

import jiwer
import pytest

from cluereel.models.local.weights import model_folder
from cluereel.store.workspace import Workspace
from tests.shared import SAMPLE

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not find_spec("faster_whisper"), reason="needs the `local` extra"),
]
TIMELINE = json.loads(SAMPLE.with_suffix(".timeline.json").read_text())
PLAIN = jiwer.Compose([jiwer.ToLowerCase(), jiwer.RemovePunctuation(), jiwer.ReduceToListOfListOfWords()])


def subject_at(time_s):
    return next(shot["subject"] for shot in TIMELINE["shots"] if shot["start_s"] <= time_s < shot["end_s"])


def test_the_sample_gives_a_true_script_checked_questions_and_a_score(prefect_server, cluereel):
    output = cluereel("run", SAMPLE)
    assert output.startswith("Models: local") and "causal_reasoning" in output
    workspace = Workspace.open("workspace")
    [record] = workspace.records()
    script, items = workspace.script(record.id), workspace.questions(record.id).accepted()

    said, heard = [line["text"] for line in TIMELINE["lines"]], [line.text for line in script.lines]
    assert jiwer.wer(" ".join(said), " ".join(heard), PLAIN, PLAIN) <= 0.1
    starts_s = [line["start_s"] for line in TIMELINE["lines"]]
    assert [line.start_s for line in script.lines] == pytest.approx(starts_s, abs=0.5)
    assert len(items) >= 3
    for item in items:
        assert {"blind", "audio_only", "visual_only", "full"} <= {verdict.check for verdict in item.checks}
        for proof in item.evidence:
            if proof.modality == "visual":
                subject = subject_at((proof.start_s + proof.end_s) / 2)
                assert subject.removeprefix("sail") in item.question + item.answer

    assert cluereel("run", SAMPLE, "--json")["requests"] == 0
    scored = cluereel("eval", "--split", "all", "--models", "local", "--limit", "2")
    assert all(mode in scored for mode in ("both", "audio", "visual", "blind"))


def test_a_model_is_downloaded_once(capsys):
    folder = model_folder("openai/whisper-base")
    capsys.readouterr()
    assert model_folder("openai/whisper-base") == folder
    assert "Downloading" not in capsys.readouterr().err


def test_a_tagger_names_the_sounds_that_are_not_speech(tmp_path):
    """No AudioSet model is downloaded for this: the weights are made so that the ranking is known."""
    import numpy as np
    import torch
    import transformers

    from cluereel.models.local.tagger import Tagger

    labels = {0: "Speech", 1: "Dog", 2: "Rain", 3: "Bell"}
    size = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    model = transformers.ASTForAudioClassification(transformers.ASTConfig(**size, id2label=labels))
    model.classifier.dense.weight.data.zero_()
    model.classifier.dense.bias.data = torch.tensor([5.0, 1.0, -5.0, 3.0])
    model.save_pretrained(tmp_path)
    transformers.ASTFeatureExtractor().save_pretrained(tmp_path)
    assert Tagger(str(tmp_path), "cpu").tags(np.zeros(16_000, np.float32), 0.3) == ["Bell", "Dog"]
