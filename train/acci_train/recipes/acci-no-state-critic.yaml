# The default recipe with critics that read the actor's belief, not the true state.
sac: {critics_see_state: false}
