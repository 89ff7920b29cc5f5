"""Driving the lab as a learner does, and reading what is on the screen."""

import asyncio
import functools
import gc
from contextlib import asynccontextmanager, suppress
from random import Random

import textual.css.stylesheet
import textual.screen
from textual.color import TRANSPARENT
from textual.events import Key, MouseDown, MouseUp
from textual.keys import key_to_character
from textual.renderables.background_screen import BackgroundScreen

from labs.practice.progress_store import ProgressStore
from labs.tui.app import Lab
from labs.tui.case.screen import CaseScreen
from labs.tui.first import first_screen
from labs.tui.waiting import Waiting
from tests.bench.consistency import shared_build
from transcripts.files import key_path

textual.screen.UPDATE_PERIOD = 0.0002  # No test waits a sixtieth of a second for each frame.


def parsed_once(parse):
    """Each app would parse the same style sheets again. Every input is in the key."""
    parsed = {}

    def rules(*source, variable_tokens, **options):
        values = tuple((name, *(x.value for x in each)) for name, each in variable_tokens.items())
        if (key := (*source, values, *options.items())) not in parsed:
            parsed[key] = list(parse(*source, variable_tokens=variable_tokens, **options))
        return parsed[key]

    return rules


textual.css.stylesheet.parse = parsed_once(textual.css.stylesheet.parse)

QUIET_ROUNDS = 2
"""Looks at the screen in a row that find nothing to handle and nothing to draw."""


def piloted(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        gc.disable()  # An app lives until its test ends, so collecting sooner frees little.
        try:
            asyncio.run(test(*args, **kwargs))
        finally:
            gc.enable()

    return run


class Learner:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self.app.animation_level = "none"
        self.app.post_display_hook, self.quiet = self.note_frame, 0

    async def press(self, *keys):
        """One at a time, with the screen drawn after each."""
        for key in keys:
            self.send(key)
            await self.settle()

    def send(self, *keys):
        """All at once, as they come from a fast typist or over a slow link."""
        for key in keys:
            self.app.post_message(Key(key, key if len(key) == 1 else key_to_character(key)))

    async def burst(self, *keys):
        """So fast that no frame is drawn between them."""
        with self.app.batch_update():
            self.send(*keys)
            await self.settle()
        for screen in self.app.screen_stack:
            screen.check_idle()
        await self.settle()

    async def settle(self):
        """Wait on the app's own queues. The pilot would sleep until the processor looks idle."""
        self.quiet = 0
        while self.app.is_running and self.quiet < QUIET_ROUNDS:
            if isinstance(self.app.screen, Waiting) or self.app.held or self.saving:
                self.quiet = 0
                await asyncio.sleep(0.005 if isinstance(self.app.screen, Waiting) else 0.001)
            elif self.app.busy:
                self.quiet = 0
                await asyncio.sleep(0)
            else:
                self.quiet += 1
                await self.drawn()

    async def drawn(self):
        """Until the app has done what it was doing and the screen is drawn, or that screen goes."""
        screen, done = self.app.screen, asyncio.Event()
        self.app.call_after_refresh(done.set)
        while self.app.is_running and self.app.screen is screen and not done.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(0.005):
                    await done.wait()
        if not done.is_set():
            self.quiet = 0

    async def comes_to_show(self, words):
        """For an app that is waiting for something, and so does not settle."""
        with suppress(TimeoutError):
            async with asyncio.timeout(15):
                while words not in self.sees:
                    await asyncio.sleep(0.02)
        return words in self.sees

    def note_frame(self):
        self.quiet = 0

    @property
    def saving(self):
        return any(each.group == "saving" and not each.is_finished for each in self.app.workers)

    async def click(self, words):
        """Click the first place on the screen that reads so."""
        y, line = next((y, line) for y, line in enumerate(self.lines) if words in line)
        for event in (MouseDown, MouseUp):
            self.app.post_message(event(None, line.index(words), y, 0, 0, 1, False, False, False))
        await self.settle()

    @property
    def lines(self):
        """What a dialog with no tint would show of this screen: far quicker than a screenshot."""
        shown = self.app.console.render(BackgroundScreen(self.app.screen, TRANSPARENT))
        return "".join(each.text for each in shown).replace("\xa0", " ").split("\n")[:-1]

    @property
    def sees(self):
        return "\n".join(self.lines)

    @property
    def case_screen(self):
        return next(each for each in self.app.screen_stack if isinstance(each, CaseScreen))

    @property
    def attempt(self):
        return self.case_screen.attempt


@asynccontextmanager
async def running(app, size=(80, 24)):
    async with app.run_test(size=size, notifications=True) as pilot:
        learner = Learner(pilot)
        await learner.settle()
        yield learner


def lab(path=None, mode="guided", size=(80, 24), seed=0, toolbox=None, **options):
    store = ProgressStore()
    opened = first_screen(path, store, toolbox=toolbox, **options) if path else None
    if mode == "free":
        opened.investigation.attempt = opened.attempt.replace(mode=mode)
    return running(Lab(store, opened, Random(seed), toolbox), size)


def saved_case(folder, scenario, *faults, seed=1):
    built = shared_build(scenario, seed, faults)
    path = folder / "case.json"
    built.case.save(path)
    built.key.save(key_path(path))
    return path
