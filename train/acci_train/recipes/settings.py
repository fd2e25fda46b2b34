"""The keys of a recipe. The defaults are the `acci` recipe."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from acci_deploy.settings import Settings
from acci_train.recipes.conflicts import conflicts

Share = Annotated[float, Field(ge=0, le=1)]


class Schedule(Settings):
    iterations: PositiveInt = 98
    """Rounds of Algorithm 3: collect, update both learners, then adjust the randomization."""
    warmup_iterations: NonNegativeInt = 2
    """Rounds at the start in which only the VAE learns, so that SAC never stores meaningless latents."""
    scouting_iterations: NonNegativeInt = 0
    """Rounds before those, in which a SAC that reads the true state gathers the VAE's frames (DARLA)."""
    freeze_vae: bool = False
    """Whether the VAE stops learning after the warm-up."""
    minutes: PositiveFloat | None = None
    """Train for this long instead, with each stage keeping its share. Such a run does not repeat exactly."""
    cooling_share: Share = 0.7
    """Learning rates fall to zero over this last share of their stage, so the last networks are the best."""
    checkpoint_every: PositiveInt = 10
    """Iterations between checkpoints."""
    held_out_scenes: int = Field(default=1280, ge=128)
    """Fresh scenes on which export sets the bundle's alarms."""

    @property
    def length(self) -> int:
        return self.scouting_iterations + self.warmup_iterations + self.iterations

    def scaled(self, scale: float) -> "Schedule":
        """With every stage multiplied. One that was there keeps an iteration at least."""
        stages = {name: count for name, count in self if name.endswith("iterations") and count}
        scaled = {name: max(1, round(count * scale)) for name, count in stages.items()}
        return self.model_copy(update=scaled | {"minutes": self.minutes and self.minutes * scale})


class VaeSettings(Settings):
    architecture: Literal["keypoints", "attention", "higgins", "yarats"] = "keypoints"
    """The keypoint networks are anchored to labels. Attention and the thesis's two plain ones need none."""
    latents: PositiveInt = 64
    """The size of a latent that is not anchored."""
    stacked_frames: PositiveInt = 1
    """Frames that a plain VAE takes at once. The thesis calls more than one "collective"."""
    masks: bool = False
    """Whether the pixels that differ within a repainted pair teach the networks where that part is."""
    variational: bool = True
    """Otherwise a plain VAE is an autoencoder, and its divergence is half the latent's squared length."""
    likelihood: Literal["mse", "bernoulli"] = "mse"
    sharing: Literal["known", "inferred", "none"] = "known"
    """Which slots a pair shares: all but its changed factor's, those that Ada-GVAE infers, or none."""
    optimizer: Literal["muon", "adam"] = "muon"
    decoder_decay: NonNegativeFloat = 0
    """Adam's weight decay on the decoder."""
    updates: PositiveInt = 50
    """Gradient steps an iteration. A VAE that learns jointly takes SAC's steps and batches instead."""
    pairs: PositiveInt = 6
    """Matched pairs a batch."""
    moved_share: Share = 0.6
    """The share of them that differ in state or viewpoint. The others differ in appearance."""
    singles: NonNegativeInt = 20
    """Further frames a batch that have no partner. Anchors learn more from them than from near copies."""
    fresh_scenes: PositiveInt = 150
    """Scenes rendered an iteration, each with one partner that differs in state or viewpoint."""
    kept_scenes: PositiveInt = 6000
    """How many of the newest scenes batches are drawn from."""
    channels: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt] = (16, 24, 32, 48)
    """Of the encoder's four stages."""
    learning_rate: PositiveFloat = 5e-3
    reconstructed_pairs: PositiveInt | None = 2
    """Pairs of each batch that the decoder draws, or null for all."""
    reconstruction_weight: NonNegativeFloat = 0.02
    """On the error summed over a frame."""
    anchor_weight: PositiveFloat = 1.0
    """On the slots' distance from their true values."""
    state_emphasis: NonNegativeFloat = 4.0
    """How many times more a state slot's anchor counts than a factor slot's."""
    capacity_weight: NonNegativeFloat = 0.02
    """The gamma of Eq. 4.12, on the KL divergence's distance from the capacity."""
    base_capacity: NonNegativeFloat = 2.5
    """Nats a slot at the start. Widening a factor adds its gain in entropy."""

    @property
    def anchored(self) -> bool:
        return self.architecture == "keypoints"


class RandomizationSettings(Settings):
    widen_by: Literal["slots", "stillness", "returns"] = "slots"
    """How each slot follows its factor, Eq. 4.9 as published, or the return on the range's edge."""
    every: PositiveInt = 1
    """Iterations between looks at the pairs."""
    start_width: float = Field(default=0.5, gt=0, le=1)
    """Each factor's range at the start, as a share of its widest. With 1 the randomization is fixed."""
    step: Share = 0.125
    """How far one verdict moves that share."""
    boundary_share: Share = 0.4
    """How often a pair or an episode has one factor on the edge of its range."""
    widen_above: Share = 0.45
    """A faint factor, such as distance, scores little more than this until its range has widened."""
    narrow_below: Share = 0.15
    pairs_per_verdict: PositiveInt = 12
    episodes_per_verdict: PositiveInt = 8
    tolerated_state_error: PositiveFloat = 0.1
    """In half-ranges. Clutter scores the share of boundary frames whose state is read within this."""

    @model_validator(mode="after")
    def _thresholds_in_order(self) -> "RandomizationSettings":
        if self.narrow_below > self.widen_above:
            raise ValueError("narrow_below must not exceed widen_above")
        return self


class SacSettings(Settings):
    updates: PositiveInt = 140
    """Gradient steps an iteration."""
    batch_size: PositiveInt = 256
    hidden: PositiveInt = 128
    """Width of the actor's and the critics' two hidden layers."""
    layer_norm: bool = False
    """On the actor's and the critics' inputs."""
    learning_rate: PositiveFloat = 2e-3
    kept_steps: PositiveInt = 120_000
    """The replay buffer's capacity."""
    critics_see_state: bool = True
    """Otherwise they read what the actor acts on."""
    trains_encoder: bool = False
    """Whether the critics' gradients reach the encoder."""
    estimator_updates: NonNegativeInt = 50
    """Steps an iteration for the actor's state estimator. With none, the actor acts on its observation."""
    estimator_batch_size: PositiveInt = 48
    """Histories a batch. Each gives a target at most of its steps."""
    guided_share: Share = 0.35
    """Over this first share of the stage, an explorer's belief fades from the true state to its estimate."""
    estimator_hidden: PositiveInt = 64
    estimator_learning_rate: PositiveFloat = 1.5e-2
    discount: float = Field(default=0.99, gt=0, lt=1)
    lookahead: PositiveInt = 2
    """Rewards summed before bootstrapping."""
    target_rate: float = Field(default=0.05, gt=0, le=1)
    """How fast the target critics follow."""
    encoder_target_rate: float = Field(default=0.05, gt=0, le=1)
    """The same for their encoder, if the critics train it."""
    huber_knee: PositiveFloat | None = 3
    """The error beyond which the critics' loss grows linearly, or null for a square throughout."""
    log_std_range: tuple[float, float] = (-5, 1)
    actor_every: PositiveInt = 2
    """Critic updates for each update of the actor, the temperature and the targets."""
    start_temperature: PositiveFloat = 0.2
    temperature_learning_rate: PositiveFloat = 2e-3
    temperature_momentum: float = Field(default=0.9, ge=0, lt=1)
    target_entropy: float = -1.5
    """Nats an action."""


class CollectionSettings(Settings):
    robots: PositiveInt = 14
    """Robots that explore through the camera."""
    blind_robots: NonNegativeInt = 114
    """Robots that explore without drawing frames. They borrow the errors that the others' encoder made."""
    test_robots: NonNegativeInt = 2
    """Robots that run whole episodes from the task's start without exploring. They give the shown return."""
    steps: int = Field(default=24, ge=2)
    """Control steps an iteration, on every robot."""
    random_steps: NonNegativeInt = 0
    """Steps of uniformly random actions, over all robots, before SAC starts."""
    episode_steps: int = Field(default=100, ge=2)
    """The length of an exploring episode. Short ones meet more factors."""
    start_anywhere: Share = 0.25
    """The share of exploring episodes that start in a random pose."""


class ObservationSettings(Settings):
    source: Literal["camera", "state"] = "camera"
    """With `state` the actor reads the simulator's own state. Such a run has no VAE and no bundle."""
    history: PositiveInt = 30
    """The last steps that the actor reads."""
    changes: bool = True
    """Whether it is also given the change from each step to the next."""
    actions: bool = True
    """Whether it reads its own past actions."""
    variances: bool = False
    """Whether it reads every slot's mean and variance, not just the means of the state and the camera."""


class Recipe(Settings):
    task: str = "cartpole"
    """What it trains unless `--task` names another."""
    schedule: Schedule = Schedule()
    vae: VaeSettings = VaeSettings()
    randomization: RandomizationSettings = RandomizationSettings()
    observation: ObservationSettings = ObservationSettings()
    sac: SacSettings = SacSettings()
    collection: CollectionSettings = CollectionSettings()

    @property
    def sees_pixels(self) -> bool:
        return self.observation.source == "camera"

    @property
    def learns_jointly(self) -> bool:
        """Whether the latents change their meaning as SAC learns, so that the buffer must hold frames."""
        return self.sees_pixels and not self.vae.anchored and not self.schedule.freeze_vae

    @model_validator(mode="after")
    def _parts_fit(self) -> "Recipe":
        for is_broken, cure in conflicts(self):
            if is_broken:
                raise ValueError(cure)
        return self
