#pragma once

#include <string_view>

namespace kan {

constexpr std::string_view stop_words =
    "a able about above actually after again against ago all almost along already also although "
    "always am among an and another any anyone anything anyway are around as at away back be "
    "because "
    "been before being below between both but by ca came can come comes could did do does doing "
    "done "
    "down during each either else enough etc even ever every everyone everything few for from "
    "further "
    "get gets getting give go goes going gon gone got had has have having he her here hers herself "
    "him "
    "himself his how however i if in instead into is it its itself just know least less let like "
    "lot "
    "made make makes many may maybe me might more most much must my myself n't na need neither "
    "never "
    "no nor not nothing now of off often oh ok on once one only onto or other others our ours out "
    "over "
    "own per perhaps probably put quite rather really said same say see seem seemed seems several "
    "shall she should since so some someone something sometimes still such sure take than that the "
    "their theirs them themselves then there these they thing things think this those though "
    "through "
    "thus to together too two under unless until up upon us use used using very via want was way "
    "we "
    "well went were what whatever when where whether which while who whom whose why will with "
    "within "
    "without wo would yes yet you your yours yourself";

}  // namespace kan
