import pytest

from tests.support.masking import Session
from tests.support.secrets import random_text

PASSWORD = "Velvet" + "Harbor" + "Secret"
TOKEN = random_text("label", 24)


@pytest.mark.parametrize("line", ["./rotate.sh {} {}", "{}: {}", "mysql -p{} {}", '{{"{}": "{}"}}'])
@pytest.mark.parametrize("is_known", [True, False])
def test_a_password_that_is_spelled_like_a_name_is_in_no_label(line, is_known):
    session = Session([PASSWORD] if is_known else [])
    text = f'db_password = "{PASSWORD}"\n' * (not is_known) + line.format(PASSWORD, TOKEN)
    masked = session.mask(text)
    assert "VELVET" not in masked
    assert session.restore(masked) == text


def test_the_same_word_is_a_label_where_it_is_no_secret():
    assert Session([]).mask(f"{PASSWORD}: {TOKEN}").startswith(f"{PASSWORD}: MASKED_VELVET_HARBOR_SECRET_")
