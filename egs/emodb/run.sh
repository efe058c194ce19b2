#!/usr/bin/env bash
# EmoDB: seven acted emotions in German, ten speakers, each left out in turn.
# shellcheck source=path.sh
. "$(dirname "$0")/../../path.sh" || { echo "Outside egs/, make a recipe with: paraling new DIR" >&2; exit 1; }
# shellcheck source=utils/recipe.sh
. recipe.sh

stage 0  "Download"           emodb.py get "$corpus"
stage 1  "Prepare"            emodb.py prepare "$corpus" data
stage 1  "Audit and folds"    make_folds.py data
stage 2  "Frame features"     make_frame_feats.py data feats
stage 3  "Utterance features" make_utterance_feats.py data feats
stage 4  "Test speakers"      cluster_speakers.py data feats exp
stage 5  "Frame DNNs"         train_dnn.py data feats exp
stage 5  "Frame posteriors"   compute_posteriors.py data feats exp
stage 6  "Fitted features"    make_fitted_feats.py data feats exp
stage 7  "SVMs"               train_svm.py data feats exp
stage 8  "Fusion"             fuse.py data exp
stage 9  "Permutation test"   permute_labels.py data feats exp
stage 9  "Scores"             score.py data exp
stage 9  "Report"             make_report.py data feats exp
stage 10 "Model"              export_model.py data feats exp
