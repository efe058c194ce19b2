"""The peer that a researcher would write: openSMILE on all cores, then one linear SVM."""

import os

import opensmile
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

if __name__ == "__main__":
    smile = opensmile.Smile(opensmile.FeatureSet.ComParE_2016, num_workers=os.cpu_count())
    train, test = pd.read_csv("train.csv"), pd.read_csv("test.csv")
    model = make_pipeline(StandardScaler(), SVC(kernel="linear", C=0.001, class_weight="balanced"))
    model.fit(smile.process_files(list(train.file)), train.emotion)
    print("UAR", balanced_accuracy_score(test.emotion, model.predict(smile.process_files(list(test.file)))))
