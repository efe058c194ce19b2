#!/usr/bin/env python3
"""Plot one utterance: its features, its frame posteriors with their thresholded curves, its phones and pauses."""

from functools import partial
from pathlib import Path

from paraling.engine.backups import check_output, write_output
from paraling.errors import UserError
from paraling.formats.phones import read_ctm
from paraling_cli.failures import plain_failures
from paraling_cli.tools import SPECIFIER_HELP, Specifier, tool_parser


def main() -> None:
    parser = tool_parser(__doc__)
    parser.add_argument("--feats", type=Specifier, help=SPECIFIER_HELP)
    parser.add_argument("--post", type=Specifier, help="frame posteriors, such as exp/label/fold1/dnn/post.scp")
    parser.add_argument("--ctm", type=Path, help="phones, such as feats/tempo/phones.ctm")
    parser.add_argument("utterance")
    parser.add_argument("picture", type=Path, help="a .png, .pdf or .svg file to write")
    args = parser.parse_args()
    if not (args.feats or args.post or args.ctm):
        parser.error("give --feats, --post or --ctm")
    feats, post = (next(each.entries([args.utterance]))[1] if each else None for each in (args.feats, args.post))
    phones = read_ctm(args.ctm).get(args.utterance) if args.ctm else None
    if args.ctm and not phones:
        raise UserError(f"{args.ctm} has no phones for {args.utterance}.")
    if post is not None and post.ndim != 2:
        raise UserError("--post needs a matrix of frame posteriors.")

    from paraling.report.plotting import picture_kind, save_figure
    from paraling.report.timelines import utterance_figure

    classes = args.post.columns(post.shape[1]) if post is not None else []
    check_output(args.picture, f".{picture_kind(args.picture)}")
    write_output(args.picture, partial(save_figure, utterance_figure(args.utterance, feats, post, classes, phones)))


if __name__ == "__main__":
    with plain_failures():
        main()
