"""Colours, fonts and the few widgets that every panel uses."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from imgui_bundle import imgui, implot

from ..rendering.captions import cjk_font_path, font_path

FONT_SIZE = 15.0
PANEL = (0.095, 0.105, 0.135)
BAR = (0.075, 0.085, 0.11)
FIELD = (0.16, 0.18, 0.225)
ACCENT = (0.30, 0.60, 1.0)
TEXT = (0.90, 0.92, 0.95)
SOFT = (0.56, 0.61, 0.69)
GOOD = (0.31, 0.82, 0.55)
WARNING = (1.0, 0.70, 0.30)
BAD = (1.0, 0.42, 0.38)


def rgba(rgb: Sequence[float], alpha: float = 1.0) -> imgui.ImVec4:
    """A colour for imgui's styles."""
    return imgui.ImVec4(rgb[0], rgb[1], rgb[2], alpha)


def packed(rgb: Sequence[float], alpha: float = 1.0) -> int:
    """A colour for imgui's draw lists."""
    return imgui.color_convert_float4_to_u32(rgba(rgb, alpha))


def em(count: float = 1.0) -> float:
    """A length in font heights, so that layouts follow the screen's scale."""
    return count * imgui.get_font_size()


def apply(scale: float) -> None:
    """Loads the fonts and sets the style, for a scale."""
    fonts, merged = imgui.get_io().fonts, imgui.ImFontConfig()
    fonts.add_font_from_file_ttf(str(font_path()), FONT_SIZE)
    merged.merge_mode = True
    icons = font_path("Font_Awesome_6_Free-Solid-900.otf")
    fonts.add_font_from_file_ttf(str(icons), 0.85 * FONT_SIZE, merged)
    if path := cjk_font_path():
        fonts.add_font_from_file_ttf(str(path), FONT_SIZE, merged)

    style = imgui.get_style()
    style.window_padding, style.frame_padding = imgui.ImVec2(12, 9), imgui.ImVec2(8, 4)
    style.item_spacing, style.cell_padding = imgui.ImVec2(7, 5), imgui.ImVec2(4, 2)
    style.frame_rounding = style.grab_rounding = style.tab_rounding = 4
    style.popup_rounding = style.window_rounding = 4
    style.window_border_size = style.tab_bar_overline_size = 0
    style.scrollbar_size, style.separator_text_border_size = 10, 1
    style.separator_text_padding = imgui.ImVec2(0, 3)
    style.window_menu_button_position = imgui.Dir.none
    style.scale_all_sizes(scale)
    style.font_size_base, style.font_scale_dpi = FONT_SIZE, scale
    hovered, chosen = (0.22, 0.26, 0.33), (0.18, 0.32, 0.54)
    for rgb, names in (
        (TEXT, "text"),
        (SOFT, "text_disabled"),
        (PANEL, "window_bg scrollbar_bg"),
        ((0.115, 0.13, 0.165), "popup_bg"),
        (BAR, "title_bg title_bg_active tab tab_dimmed table_header_bg"),
        (FIELD, "frame_bg button separator border table_border_light table_border_strong"),
        (hovered, "frame_bg_hovered frame_bg_active button_hovered header_hovered tab_hovered"),
        (hovered, "scrollbar_grab"),
        (chosen, "header header_active button_active"),
        (FIELD, "tab_selected tab_dimmed_selected"),
        (ACCENT, "check_mark"),
    ):
        for name in names.split():
            style.set_color_(getattr(imgui.Col_, name), rgba(rgb))
    for grab in (imgui.Col_.slider_grab, imgui.Col_.slider_grab_active):
        style.set_color_(grab, rgba(ACCENT, 0))  # It would cover the value; `slider` draws a bar.
    style.set_color_(imgui.Col_.plot_histogram, rgba(ACCENT))
    style.set_color_(imgui.Col_.modal_window_dim_bg, rgba(BAR, 0.5))

    plots = implot.get_style()
    plots.plot_padding = imgui.ImVec2(0, 0)
    plots.plot_min_size, plots.plot_border_size = imgui.ImVec2(50, 30), 0
    plots.set_color_(implot.Col_.frame_bg, rgba(PANEL, 0))
    plots.set_color_(implot.Col_.plot_bg, rgba(BAR))


@contextmanager
def small_font() -> Iterator[None]:
    """Draws the block's text smaller."""
    imgui.push_font(None, 0.85 * FONT_SIZE)
    yield
    imgui.pop_font()


def text(content: str, rgb: Sequence[float] = TEXT, *, wrap: bool = False) -> None:
    """Shows text as it is. It is never read as a format."""
    imgui.push_style_color(imgui.Col_.text, rgba(rgb))
    imgui.push_text_wrap_pos(0 if wrap else -1)
    imgui.text_unformatted(content)
    imgui.pop_text_wrap_pos()
    imgui.pop_style_color()


def remark(content: str) -> None:
    """Shows a paragraph in the soft colour."""
    text(content, SOFT, wrap=True)


def search_field(hint: str, typed: str) -> str:
    """A text field as wide as the panel. Returns what it holds."""
    imgui.set_next_item_width(-1)
    return imgui.input_text_with_hint("##search", hint, typed)[1]


def rows_in_view(count: int) -> Iterator[int]:
    """Yields those rows of a long list that are scrolled into view, for the caller to draw."""
    clipper = imgui.ListClipper()
    clipper.begin(count)
    while clipper.step():
        yield from range(clipper.display_start, clipper.display_end)


def fitted(content: str, width: float) -> str:
    """Text that is cut short with an ellipsis if it is wider than `width`."""
    shown, content = content, content[:200]
    while content and imgui.calc_text_size(shown).x > width:
        content = content[:-1]
        shown = f"{content}…"
    return shown


def tip(content: str) -> None:
    """Adds a tooltip to the last widget."""
    if imgui.begin_item_tooltip():
        imgui.push_text_wrap_pos(em(24))
        imgui.text_unformatted(content)
        imgui.pop_text_wrap_pos()
        imgui.end_tooltip()


def button(
    label: str,
    hint: str = "",
    *,
    lit: Sequence[float] | None = None,
    width: float = 0,
    enabled: bool = True,
) -> bool:
    """A button with a tooltip, which may be `lit` in a colour. True when it is pressed."""
    if lit:
        imgui.push_style_color(imgui.Col_.button, rgba([0.62 * channel for channel in lit]))
    imgui.begin_disabled(not enabled)
    pressed = imgui.button(label, imgui.ImVec2(width, 0))
    imgui.end_disabled()
    if lit:
        imgui.pop_style_color()
    if hint:
        tip(hint)
    return pressed


def labelled(label: str) -> str:
    """Puts a label to the left of the next widget, and returns that widget's hidden id."""
    imgui.align_text_to_frame_padding()
    text(label, SOFT)
    imgui.same_line(em(5.6))
    imgui.set_next_item_width(-1)
    return f"##{label}"


def choice(label: str, chosen: str, options: Sequence[str]) -> str:
    """A labelled list to choose from. Returns what is chosen."""
    return options[imgui.combo(labelled(label), options.index(chosen), list(options))[1]]


_dragged: dict[int, float] = {}
"""The values of the sliders that are held and act only on release, by imgui's id."""


def slider(
    label: str,
    value: float,
    limits: tuple[float, float],
    text_format: str,
    *,
    logarithmic: bool = False,
    on_release: bool = False,
) -> float | None:
    """A labelled slider, whose bar lies behind its number. Returns a new value, or None.

    `text_format` is printf's, and its precision is the slider's step.
    """
    low, high = limits
    key = imgui.get_id(hidden := labelled(label))
    value = _dragged.get(key, value)

    def x_of(number: float) -> float:
        scale = math.log if logarithmic else float
        share = scale(min(max(number, low), high)) - scale(low)
        return corner.x + width * share / max(scale(high) - scale(low), 1e-9)

    corner, width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
    draw, bottom = imgui.get_window_draw_list(), corner.y + imgui.get_frame_height()
    left, right = sorted((x_of(0), x_of(value)))
    draw.add_rect_filled(corner, (corner.x + width, bottom), packed(FIELD), em(0.27))
    draw.add_rect_filled((left, corner.y), (right, bottom), packed(ACCENT, 0.3), em(0.27))
    x = min(max(x_of(value), corner.x + em(0.3)), corner.x + width - em(0.3))
    for top in (corner.y, bottom - em(0.25)):
        draw.add_rect_filled((x - em(0.12), top), (x + em(0.12), top + em(0.25)), packed(ACCENT))

    for colour, alpha in (("frame_bg", 0), ("frame_bg_hovered", 0.06), ("frame_bg_active", 0.06)):
        imgui.push_style_color(getattr(imgui.Col_, colour), rgba(TEXT, alpha))
    flags = imgui.SliderFlags_.always_clamp.value
    if logarithmic:
        flags |= imgui.SliderFlags_.logarithmic
    changed, value = imgui.slider_float(hidden, value, low, high, text_format, flags)
    imgui.pop_style_color(3)
    value = round(value, 4)
    if not on_release:
        return value if changed else None
    if changed:
        _dragged[key] = value
    return None if imgui.is_item_active() else _dragged.pop(key, None)
