"""Settings that each make sense, but not together."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from acci_train.recipes.settings import Recipe


def conflicts(recipe: "Recipe") -> list[tuple[object, str]]:
    """Each rule: whether the recipe breaks it, and what to tell the user."""
    schedule, vae, sac, observation = recipe.schedule, recipe.vae, recipe.sac, recipe.observation
    jointly, widening = recipe.learns_jointly, recipe.randomization.start_width < 1
    by_returns, scouts = recipe.randomization.widen_by == "returns", schedule.scouting_iterations
    plain = vae.architecture in ("higgins", "yarats")
    joint = "a VAE that is neither anchored nor frozen"
    if not recipe.sees_pixels:
        stages = schedule.warmup_iterations or scouts or sac.trains_encoder
        return [(stages, "with no VAE, there can be no warm-up, scouting or sac.trains_encoder")]
    return [
        (
            not plain and (observation.variances or not vae.variational or vae.stacked_frames > 1 or scouts),
            "variances, stacked frames, scouting and an autoencoder need a plain vae.architecture",
        ),
        (
            recipe.collection.blind_robots and (by_returns or not vae.anchored),
            "collection.blind_robots must be 0 without anchors, or where returns widen the ranges",
        ),
        (
            widening and not (by_returns or vae.anchored or vae.sharing == "known"),
            "slots without names cannot widen ranges: set randomization.widen_by=returns, or start_width=1",
        ),
        (vae.architecture == "attention" and vae.sharing != "known", "attention needs vae.sharing=known"),
        (vae.masks and vae.architecture != "attention", "vae.masks needs vae.architecture=attention"),
        (observation.variances and not vae.variational, "an autoencoder has no observation.variances"),
        (
            vae.stacked_frames > 1 and (observation.history > 1 or not jointly),
            f"vae.stacked_frames needs observation.history=1 and {joint}",
        ),
        (
            sac.trains_encoder and (sac.critics_see_state or not jointly),
            f"sac.trains_encoder needs sac.critics_see_state=false and {joint}",
        ),
        (
            jointly and (schedule.warmup_iterations or scouts or sac.estimator_updates),
            f"{joint} learns jointly with SAC, with no warm-up, scouting or sac.estimator_updates",
        ),
        (schedule.freeze_vae and not schedule.warmup_iterations, "a frozen VAE needs a warm-up to learn in"),
    ]
