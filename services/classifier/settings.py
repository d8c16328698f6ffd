from services.classifier.learning.predictors import CategoryMethod
from services.common.settings import FromEnvironment


class ClassifierSettings(FromEnvironment):
    category_method: CategoryMethod = "linear"
    """The category model: `linear`, or the paper's `knn`."""
    category_learning: bool = True
    """Whether the category model learns from sections, given categories and corrections."""
