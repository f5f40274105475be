from coatcheck.detect.detector import Detector
from coatcheck.detect.files import SecretReader
from coatcheck.detect.known.weak import WeakValues
from coatcheck.detect.variables import Origin
from coatcheck.model.settings import Settings
from coatcheck.project.secret_files.kinds import format_by_name, home_files, is_example


def new_reader(project_path=None):
    return SecretReader(Detector(Settings()), Settings(), WeakValues(project_path))


def read_secret_file(path, text, project_path=None):
    """`path` is from the project, or from /home."""
    file_format = home_files({"HOME": "/home"}).get(path) or format_by_name(path)
    origin = Origin.EXAMPLE_FILE if is_example(path) else Origin.SECRET_FILE
    return new_reader(project_path).read_file(text, path, file_format, origin)
