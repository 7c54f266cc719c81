#pragma once

#include "clients/client.hpp"

namespace kan::analytic {

/// Whether a task is of sentiment, and its rows leave open that the ready head parts its praise
/// from its blame. Those with swapped labels, or with other meanings of them, do not.
bool suits_ready_head(const Moments& task, const Terms& terms, const Head& ready);

/// How far a head of so many rows is trusted beside the ready one, from 0 to 1.
double own_share_at(double rows);

/// The head whose logits are `own_share` of its own, and the rest the ready head's for those
/// classes.
Head mix_with_ready(Head own, const Terms& terms, double own_share, const Head& ready);

}  // namespace kan::analytic
