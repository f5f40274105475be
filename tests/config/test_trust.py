import pytest

from coatcheck.config import state_folder, trust_project_file
from coatcheck.config.trust import TrustedFiles
from coatcheck.model.destinations import Permit
from coatcheck.model.errors import ConfigError, NotFoundError
from coatcheck.model.sessions import Project
from tests.support.configuration import Files

TEAM_FILE = 'allow_terms = ["demo"]\n[[permits]]\nsecret = "DEPLOY_TOKEN"\nhosts = ["CI.example.net"]\n'


@pytest.fixture
def files(tmp_path, monkeypatch):
    return Files(tmp_path, monkeypatch)


def loosened(files, **contents):
    settings = files.load(**contents).settings
    return [*settings.allow_terms, *(permit for entry in settings.permits for permit in entry.as_permits())]


def test_a_projects_permits_count_only_while_it_is_trusted_as_it_stands(files):
    assert loosened(files, project=TEAM_FILE) == []
    assert "permits and allow_terms ignored" in files.notices.pop()
    trust_project_file(files.project)
    assert loosened(files) == ["demo", Permit("host", "ci.example.net")]
    assert files.notices == []
    assert loosened(files, project=TEAM_FILE + "\n") == []
    assert "coatcheck trust" in files.notices.pop()


def test_trust_is_for_one_project_and_can_be_revoked(files, tmp_path):
    files.load(project=TEAM_FILE)
    trust_project_file(files.project)
    trusted = TrustedFiles(state_folder())
    assert not trusted.trusts(Project(tmp_path, tmp_path), TEAM_FILE.encode())
    assert trusted.revoke(files.project)
    assert loosened(files) == []


def test_trust_does_not_let_a_project_choose_an_upstream(files):
    files.project_file.write_text('upstreams.anthropic = "http://127.0.0.1:1"')
    with pytest.raises(ConfigError, match="is not allowed here"):
        trust_project_file(files.project)


def test_there_must_be_a_file_to_trust(files):
    with pytest.raises(NotFoundError):
        trust_project_file(files.project)


def test_a_trusted_projects_values_count_as_the_users_own(files):
    assert files.load(project='redact_values = ["owl"]').settings.redact_values == ()
    trust_project_file(files.project)
    assert files.load().settings.redact_values == ("owl",)


@pytest.mark.parametrize(
    ("keys", "message"),
    [("", "needs hosts"), ('hosts = ["https://a.net/x"]', "no scheme"), ('host = "a.net"', "did you mean hosts")],
)
def test_a_mistake_in_a_permit_is_named(files, keys, message):
    with pytest.raises(ConfigError, match=message):
        files.load(user=f'[[permits]]\nsecret = "KEY"\n{keys}')
