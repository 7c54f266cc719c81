"""Prints src/text/emoji_names.tsv: Unicode's short names, from the package emoji 2.15."""

import emoji

VARIATION_SELECTOR = "\ufe0f"
SKIN_TONES = range(0x1F3FB, 0x1F400)


def main() -> None:
    names = {}
    for sequence, entry in emoji.EMOJI_DATA.items():
        picture = sequence.removesuffix(VARIATION_SELECTOR)
        if len(picture) == 1 and ord(picture) not in SKIN_TONES:
            names[ord(picture)] = entry["en"].strip(":").replace("_", " ")
    for code, name in sorted(names.items()):
        print(f"{code:X}\t{name}")


if __name__ == "__main__":
    main()
