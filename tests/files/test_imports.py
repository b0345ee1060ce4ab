from evalctl.files.formats.python_imports import local_imports


def test_local_modules_are_followed_at_any_remove_and_others_are_not():
    files = {
        "app/main.py": b"import os, a\nfrom pkg import sub, NAME\ndef f():\n    import late.inner\n",
        "app/a.py": b"import main\nfrom . import b\nfrom .. import above\n",
        "app/b.py": b"this is not Python (",
        "app/pkg/__init__.py": b"from .star import *\n",
        "app/pkg/star.py": b"",
        "app/pkg/sub.py": b"import c\n",
        "app/c.py": b"",
        "app/late/inner.py": b"",
    }
    unused = {"app/unused.py": b"", "app/pkg/c.py": b"", "above.py": b"", "os.py": b""}
    assert local_imports("app/main.py", (files | unused).get) == files


def test_a_missing_file_imports_nothing():
    assert local_imports("main.py", {}.get) == {}
