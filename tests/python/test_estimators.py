import pickle

import numpy
from sklearn.datasets import load_diabetes, load_wine
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import burro


@parametrize_with_checks([burro.Classifier(), burro.Regressor()])
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def test_they_work_in_pipelines_and_searches():
    search = GridSearchCV(make_pipeline(MinMaxScaler(), burro.Classifier()), {"classifier__rate": [1e-7, 0.01]}, cv=3)
    search.fit(*load_wine(return_X_y=True))
    assert search.best_params_ == {"classifier__rate": 0.01} and search.best_score_ > 0.9
    assert cross_val_score(burro.Regressor(), *load_diabetes(return_X_y=True), cv=2, n_jobs=2).mean() > 0.25


def test_a_frame_may_have_words_dates_and_gaps(frame):
    x = frame.drop(columns="kind")
    fitted = burro.Classifier().fit(x, frame["kind"])
    assert fitted.score(x, frame["kind"]) > 0.9
    assert numpy.array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(x), fitted.predict_proba(x))
