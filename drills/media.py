"""Generated screenshots and PDFs with a secret in them, whole and damaged. The secret does not reach the provider."""

from random import Random

from drills.scene import scene, store_problems
from drills.trial import Trial
from tests.support import media
from tests.support.dialects import DIALECTS, Reply
from tests.support.gateway import Client, Served
from tests.support.secrets import random_text

_FORMATS = {"PNG": "image/png", "JPEG": "image/jpeg", "WEBP": "image/webp"}
_LINES = ("$ ./deploy --verbose", "connecting to the database", "3 tests passed", "warning: the cache is cold")
_AROUND = ("DB_PASSWORD={}", "logging in with {} now", '"password": "{}",', "{}")
_PAINTED_SHARE = 0.85


def run(trial: Trial) -> str:
    count = trial.size(2, 150)
    values = [random_text(trial.random("value", number).random(), 18) for number in range(10)]
    with scene() as (user, provider):
        (user.project / ".env").write_text("".join(f"KEY{n}_SECRET={value}\n" for n, value in enumerate(values)))
        with Served(user, provider) as served:
            for number in range(count):
                for send in (_screenshot, _pdf, _damaged_pdf):
                    random = trial.random(send.__name__, number)
                    client = served.client(random.choice(DIALECTS))
                    case = f"{send.__name__.strip('_').replace('_', ' ')} {number}, {client.dialect}"
                    with trial.surviving(case):
                        trial.expect(not (fault := send(client, random, random.choice(values))), f"{case}: {fault}")
        trial.expect("Traceback" not in served.log.read_text(), "the gateway printed a traceback")
        trial.expect(not (problems := store_problems(user)), f"`store check` is not clean: {problems}")
    return f"{count:,} each of screenshots, PDFs and damaged PDFs"


def _lines(random: Random, value: str) -> list[str]:
    lines = random.sample(_LINES, 2)
    lines.insert(random.randrange(3), random.choice(_AROUND).format(value))
    return lines


def _screenshot(client: Client, random: Random, value: str) -> str:
    lines, file_format = _lines(random, value), random.choice(list(_FORMATS))
    image = media.saved(media.picture(*lines, dark=random.random() < 0.5), file_format)
    [sent] = media.files_in(client.forwarded(media.request_with(client.dialect, image, _FORMATS[file_format])))
    share = media.changed_share(image, sent, media.place_of(lines, value))
    return "" if share > _PAINTED_SHARE else f"only {share:.0%} of the secret is painted over in {lines}"


def _pdf(client: Client, random: Random, value: str) -> str:
    pages = _lines(random, value)
    [sent] = media.files_in(client.forwarded(media.request_with(client.dialect, media.pdf(*pages), "application/pdf")))
    texts = media.page_texts(sent)
    if media.holds(sent, value) or value in "".join(texts):
        return "the provider got the secret"
    is_kept = all(page in texts for page in pages if value not in page)
    return "" if is_kept and len(texts) == len(pages) else f"other pages were changed: {texts}"


def _damaged_pdf(client: Client, random: Random, value: str) -> str:
    """It may be mended, withheld or refused, but what has no secret painted over must not go out as it is."""
    whole = media.pdf(*_lines(random, value))
    damaged = whole[: random.randrange(len(whole) * 3 // 4, len(whole) - 8)]
    client.provider.received.clear()
    client.provider.script = lambda _: Reply("Done.")
    client.send(client.dialect.path(False), media.request_with(client.dialect, damaged, "application/pdf")).read()
    sent = [file for received in client.provider.received for file in media.files_in(received)]
    return "the provider got it unchanged" if damaged in sent else ""
