extends PropagationReverbFormula
## An example of a custom reverb formula. It triples each room's decay time, up to 8 seconds.


func _get_profile(rays: Dictionary, speed_of_sound: float) -> PropagationReverbProfile:
	var profile: PropagationReverbProfile = get_default_profile(rays, speed_of_sound)
	profile.decay_time = minf(profile.decay_time * 3.0, 8.0)
	return profile
