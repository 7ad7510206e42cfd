"""How to train. The defaults are the published recipe."""

from typing import Literal

from drivor_ros.settings.section import Section, setting


class Recipe(Section):
    start: str = setting(
        "nav1", "A checkpoint; `dinov2` for that backbone alone; `scratch` for a small network"
    )
    epochs: float = setting(10.0, "Passes over the samples", bounds=(1e-4, 1e4))
    batch_size: int = setting(2, "Samples in each step, for each device", bounds=(1, 4096))
    learning_rate: float = setting(
        2e-4, "At a total batch of 64; it is scaled by the root of the real one", bounds=(1e-8, 1)
    )
    rate: float = setting(2.0, "Frames to take from each second of a drive", "Hz", (0.01, 100))
    validation: float = setting(0.1, "The share of the drives that is held out", bounds=(0, 0.9))
    longer_target: bool = setting(False, "Also imitate a drive that goes a little further")
    towns: int = setting(
        0, "Instead of bags, learn from 64 teachers in so many simulated towns", bounds=(0, 100_000)
    )
    own_towns: int = setting(
        0, "And in so many more, where the starting checkpoint drives", bounds=(0, 100_000)
    )
    candidates_per_step: int = setting(
        0, "In towns, each step teaches only so many, drawn anew; 0 is all", bounds=(0, 8192)
    )
    variants: float = setting(
        0.0,
        "The share of the candidates that the scorer sees slower, faster or bent",
        bounds=(0, 1),
    )
    optimiser: Literal["adamw", "muon"] = setting("adamw", "`adamw`, or for a new network `muon`")
    herding: float = setting(
        0.0,
        "The share of the run over which the losing candidates also learn, less and less. "
        "Without it, a new network covers every case blindly instead of learning to see",
        bounds=(0, 10),
    )
    grid_mask: float = setting(0.7, "The share of the batches that GridMask hits", bounds=(0, 1))
    dropout: float = setting(0.1, "In the decoders", bounds=(0, 0.9))
    stochastic_depth: float = setting(0.2, "In the decoders", bounds=(0, 0.9))
    acceleration_noise: float = setting(
        0.0, "On that input, so that the network cannot just carry on with it", "m/s²", (0, 10)
    )
    rig: Literal["warped", "bags"] = setting(
        "warped", "`warped` to the starting checkpoint's views, or the `bags`' own cameras"
    )
    cameras: str = setting("", "Those to keep, such as `front,left,right`; by default all")
    image_size: str = setting(
        "", "Such as `574x336`: makes a faster student of the starting checkpoint, which sees that"
    )
    seed: int = setting(0, "Of all that is random", bounds=(0, 2**31))

    @property
    def starts_from_a_checkpoint(self) -> bool:
        return self.start not in ("scratch", "dinov2")
