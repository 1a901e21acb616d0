from segue.jobs.kinds import Kind

REFRESH_PLAYED = Kind("refresh-played")

FINISH_PLAYS = Kind("finish-plays")
