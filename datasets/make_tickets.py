"""Writes tickets.csv: made-up support tickets, each with one to three tags."""

import csv
import random
from pathlib import Path

PROBLEMS = {
    "billing": (
        "I was charged twice|you billed me the wrong amount|my card was declined|"
        "the invoice shows an extra fee|the price went up|I cannot find my receipt"
    ),
    "delivery": (
        "my parcel has not arrived|the tracking number shows nothing|the courier is late|"
        "it was shipped to my old address|the box was left in the rain|nothing came"
    ),
    "refund": (
        "I want my money back|please refund the order|how do I return it|"
        "I would like to cancel|I sent it back last week|the refund never showed up"
    ),
    "login": (
        "I forgot my password|my account is locked|I cannot sign in|"
        "the reset link has expired|the security code never came|it keeps logging me out"
    ),
    "damage": (
        "the screen is cracked|it arrived broken|the battery will not charge|"
        "a part is missing|it stopped working|there is a deep scratch on it"
    ),
}
OPENINGS = ["", "", "Hello, ", "Hi team, ", "Good morning. ", "Sorry to bother you, but "]
CLOSINGS = ["", "", " Thanks.", " Can you help?", " I ordered on Monday.", " Please advise."]
HURRY = [" This is urgent!", " I need an answer today.", " Third time I am asking!"]
SLIPS = 0.06  # the share of the tags that are forgotten, as people do


def ticket(chance):
    topics = chance.sample(sorted(PROBLEMS), chance.choice([1, 1, 2]))
    problems = " and ".join(chance.choice(PROBLEMS[topic].split("|")) for topic in topics)
    hurry, plan = chance.random() < 0.2, chance.choice(["free", "free", "plus", "business"])
    text = f"{chance.choice(OPENINGS)}{problems}.{chance.choice(HURRY if hurry else CLOSINGS)}"
    tags = topics + ["urgent"] * (hurry or (plan == "business" and chance.random() < 0.6))
    kept = [tag for tag in tags if chance.random() > SLIPS] or tags
    return plan, text[0].upper() + text[1:], "; ".join(kept)


if __name__ == "__main__":
    chance = random.Random(0)
    with Path(__file__).with_name("tickets.csv").open("w", newline="") as file:
        rows = ([f"T{1000 + at}", *ticket(chance)] for at in range(420))
        csv.writer(file, lineterminator="\n").writerows([["id", "plan", "text", "tags"], *rows])
