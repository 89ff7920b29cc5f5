from functools import cache
from string import Formatter, ascii_uppercase, digits

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labs.scenarios import known_scenarios

words = st.text(ascii_uppercase + digits, min_size=1, max_size=8)
fillings = words | st.tuples(words, st.sampled_from("-.@ "), words).map("".join)


def slots_of(wording):
    return sorted(name for _, name, _, _ in Formatter().parse(wording) if name)


@cache
def names_in(phrases):
    return st.lists(st.sampled_from(list(phrases.wordings)), max_size=3)


@pytest.mark.parametrize("scenario", known_scenarios())
@given(data=st.data())
def test_what_is_said_is_read_back(scenario, data):
    phrases = known_scenarios()[scenario].phrases
    sentences, meant = [], []
    for name in data.draw(names_in(phrases)):
        voice, slots = data.draw(st.integers()), {}
        for wording in phrases.wordings[name]:
            slots |= {slot: data.draw(fillings) for slot in slots_of(wording) if slot not in slots}
        # Two slots with only a space between them have no edge if the first holds a space.
        slots = {k: v.replace(" ", "") if k == "limit" else v for k, v in slots.items()}
        sentences.append(phrases.say(name, voice, **slots))
        wording = next(w for w in phrases.wordings[name] if w.format(**slots) == sentences[-1])
        meant.append((name, {slot: slots[slot] for slot in slots_of(wording)}))
    assert list(phrases.read(" ".join(sentences))) == meant
