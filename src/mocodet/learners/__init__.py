"""The learners that stages share: linear models, boosted trees and cross-fitting."""
