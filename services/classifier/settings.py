from services.classifier.learning.predictors import Method
from services.common.settings import FromEnvironment


class ClassifierSettings(FromEnvironment):
    category_method: Method = "linear"
    """The category model: `linear`, or the paper's `knn`."""
    category_learning: bool = True
    """Whether the category model learns from sections, given categories and corrections."""
