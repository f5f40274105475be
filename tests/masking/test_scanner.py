from unittest.mock import patch

from coatcheck.detect.detector import Detector
from coatcheck.masking import scanner
from coatcheck.masking.masker import Passage
from tests.support.masking import Session
from tests.support.secrets import github_token


def test_a_text_is_scanned_once_while_requests_hold_it_and_again_after_they_have_not():
    session, token = Session(), github_token("cache")
    texts = [f"resent {token}", f"dropped {token}"]
    with patch.object(Detector, "scan", autospec=True, side_effect=Detector.scan) as scan:
        masked = [session.mask(text) for text in texts]
        for _ in range(scanner._KEPT_REQUESTS + 1):
            session.masker.session.scanner.begin_request()
            session.mask(texts[0])
        assert [session.mask(text) for text in texts] == masked
    assert [call.args[1].split()[0] for call in scan.call_args_list] == [b"resent", b"dropped", b"dropped"]
    assert token not in "".join(masked)


def test_the_same_text_is_scanned_again_for_each_call_that_produced_it():
    session = Session()
    with patch.object(Detector, "scan", autospec=True, side_effect=Detector.scan) as scan:
        for producer in ("ls", "op read a", "ls"):
            session.masker.mask([Passage("output", producer=producer)])
    assert [call.kwargs["produced_by"] for call in scan.call_args_list] == ["ls", "op read a"]
