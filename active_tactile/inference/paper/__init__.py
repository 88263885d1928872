"""The two methods of Saal, Ting and Vijayakumar (2010).

With S the covariance of the next observation and C its covariance with the state, they depart from
the printed formulas in these places. The tests check S and C against sampling.

- The kernel is exp(−½ dᵀH⁻¹d). The paper has lost the sign.
- S's diagonal includes the noise σ², which the paper leaves out.
- The criterion is ½ log|Σ| − ½ log|Σ − CᵀS⁻¹C|. The paper's |CSCᵀ| lacks the inverse, and with
  several states even |CᵀS⁻¹C| is not the information.
- log10 of 130 and 1300 cSt is 2.11 and 3.11, not 2.07 and 3.07.

The closed forms are summed over a few landmarks and not over the training points, so a decision
costs the same for any training set. The variance keeps at most 400 of them for states and for
actions, and is approximate for models that need more, as those of three dimensions or more can.
"""
