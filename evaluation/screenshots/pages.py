"""Made-up terminals, editors and dashboards, as HTML."""

import re
from dataclasses import dataclass, field
from html import escape
from random import Random
from typing import TypeVar

from evaluation.screenshots import texts
from evaluation.values import SECRETS, fill

T = TypeVar("T")

# Background, side panel, text, faint text, and the colours of syntax.
_THEMES = {
    "dark": (
        ("#1e1e1e", "#252526", "#d4d4d4", "#858585", ("#ce9178", "#9cdcfe", "#6a9955", "#569cd6")),
        ("#002b36", "#073642", "#839496", "#586e75", ("#2aa198", "#268bd2", "#b58900", "#dc322f")),
        ("#282a36", "#21222c", "#f8f8f2", "#6272a4", ("#f1fa8c", "#ff79c6", "#50fa7b", "#bd93f9")),
        ("#000000", "#e8e8e8", "#c7c7c7", "#767676", ("#00c200", "#e5484d", "#5c7cff", "#c7c400")),
    ),
    "light": (
        ("#ffffff", "#f3f3f3", "#1f2328", "#6e7781", ("#a31515", "#0451a5", "#008000", "#795e26")),
        ("#fdf6e3", "#eee8d5", "#657b83", "#93a1a1", ("#2aa198", "#268bd2", "#859900", "#cb4b16")),
        ("#f6f8fa", "#1b2540", "#3c4257", "#8792a2", ("#0a3069", "#cf222e", "#8250df", "#116329")),
    ),
}
_PLAIN_HOLE = re.compile(r"\{(?:[a-zA-Z]\d+|uuid)\}")
_SYNTAX = re.compile(r"""("[^"]*"|[A-Za-z_]+(?=[=:(])|^\$|//.*)""")


@dataclass(frozen=True)
class Fonts:
    fixed: tuple[str, ...]
    proportional: tuple[str, ...]


@dataclass
class Scene:
    """One page. Each of its secrets is in an element whose `data-secret` is its place in `secrets`."""

    random: Random
    shade: str
    fonts: Fonts
    has_secrets: bool
    secrets: list[tuple[str, str]] = field(default_factory=list)
    """The group and value of each."""

    def __post_init__(self) -> None:
        self.back, self.panel, self.ink, self.faint, self.colours = self.random.choice(_THEMES[self.shade])
        self.fixed, self.proportional = map(self.random.choice, (self.fonts.fixed, self.fonts.proportional))
        self.size = self.random.choice((12, 13, 13, 14, 14, 15, 16))

    def terminal(self) -> str:
        lines = "\n".join(self._mixed(texts.TERMINAL_PLAIN, texts.TERMINAL_SECRETS, 7)).splitlines()
        columns, spacing = self.random.choice((80, 100, 120)), self.random.choice((1.15, 1.25, 1.4))
        style = f"width:{columns}ch;line-height:{spacing};white-space:break-spaces;line-break:anywhere;margin:8px"
        text = "\n".join(map(self._coloured, lines))
        return self._window(f'<div style="font-family:{self.fixed}"><div style="{style}">{text}</div></div>', "zsh")

    def editor(self) -> str:
        lines = "\n".join(self._mixed(texts.EDITOR_PLAIN, texts.EDITOR_SECRETS, 6)).splitlines()
        current, first = self.random.randrange(len(lines)), self.random.choice((1, 1, 87))
        rows = "".join(
            f'<div style="display:flex;{"background:#8883" * (at == current)}"><div style="color:{self.faint};'
            f'width:4ch;text-align:right;margin-right:3ch">{first + at}</div><div style="white-space:break-spaces;'
            f'width:110ch;line-break:anywhere">{self._coloured(line)}</div></div>'
            for at, line in enumerate(lines)
        )
        code = f'<div style="font-family:{self.fixed};line-height:1.45;padding:6px 0">{rows}</div>'
        return self._window(f'<div style="display:flex">{self._menu(texts.FILES, 22)}{code}</div>', "shop - Editor")

    def dashboard(self) -> str:
        pairs = self._mixed(texts.DASHBOARD_PLAIN, texts.DASHBOARD_SECRETS, 5)
        font = f"font-family:{self.random.choice((self.fixed, self.fixed, self.proportional))};line-break:anywhere"
        border = f"1px solid {self.faint}"
        row = self.random.choice(
            (
                f'<div style="display:flex;padding:12px;border-bottom:{border}"><div style="width:170px">%s</div>'
                f'<div style="{font};width:620px">%s</div><div style="color:{self.colours[1]}">Copy</div></div>',
                f'<div style="margin:12px 0 5px;font-weight:600">%s</div>'
                f'<div style="{font};border:{border};border-radius:6px;padding:8px;width:720px">%s</div>',
                f'<div style="margin:16px 0;width:820px"><span style="color:{self.faint};margin-right:14px">%s:</span>'
                f'<span style="{font};background:#8883;border-radius:4px;padding:2px 6px">%s</span></div>',
            )
        )
        rows = "".join(row % (label, self._marked(escape(value, quote=False))) for label, value in pairs)
        button = '<p><span style="background:#635bff;color:#fff;padding:8px 14px;border-radius:6px">Save</span></p>'
        main = f'<div style="padding:8px 28px"><h2>Project settings</h2>{rows}<br>{button}</div>'
        return self._window(f'<div style="display:flex">{self._menu(texts.MENU, 34)}{main}</div>', "Settings")

    def _mixed(self, plain: tuple[T, ...], secret: tuple[T, ...], count: int) -> list[T]:
        chosen = self.random.sample(plain, count)
        chosen += self.random.sample(secret, 5) if self.has_secrets else self.random.sample(plain, 3)
        self.random.shuffle(chosen)
        return chosen

    def _coloured(self, line: str) -> str:
        pieces = _SYNTAX.split(escape(line, quote=False))
        for at in range(1, len(pieces), 2):
            pieces[at] = f'<span style="color:{self.random.choice(self.colours)}">{pieces[at]}</span>'
        return self._marked("".join(pieces))

    def _marked(self, html: str) -> str:
        return re.sub(r"«(\w+)»", self._secret, _PLAIN_HOLE.sub(lambda hole: fill(hole[0], self.random), html))

    def _secret(self, hole: re.Match[str]) -> str:
        kind = self.random.choice(("token", "key", "hex", "pw", "pw")) if hole[1] == "known" else hole[1]
        value = fill(self.random.choice(texts.TOKENS), self.random) if kind == "token" else SECRETS[kind](self.random)
        group = "known" if hole[1] == "known" else "password" if kind in ("pw", "word") else "token"
        self.secrets.append((group, value))
        return f'<span data-secret="{len(self.secrets) - 1}">{escape(value)}</span>'

    def _menu(self, items: tuple[str, ...], spacing: int) -> str:
        style = f"background:{self.panel};color:#888;padding:10px 18px;width:130px;font-size:13px"
        return f'<div style="{style};line-height:{spacing}px">{"<br>".join(items)}</div>'

    def _window(self, body: str, title: str) -> str:
        style = f"background:{self.back};color:{self.ink};font:{self.size}px {self.proportional};width:max-content"
        bar = f'<div style="background:{self.panel};color:#888;text-align:center;padding:6px">{title}</div>'
        return f'<meta charset="utf-8"><body style="margin:0"><div id="window" style="{style}">{bar}{body}</div>'
