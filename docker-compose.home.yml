# Segue in one container, beside Navidrome. `.env` holds MUSIC=/path/to/music, and any SEGUE_ or ND_ settings.
name: segue-home

x-music: &music
  type: bind
  source: ${MUSIC:?Put MUSIC=/path/to/music in .env}
  target: /music
  read_only: true

services:
  segue:
    build: {context: ., target: cpu}
    restart: unless-stopped
    stop_grace_period: 15s
    env_file: .env
    environment:
      SEGUE_MUSIC_DIRS: /music
      # So that `segue connect` prints the address at which Navidrome finds Segue.
      SEGUE_URL: http://segue:8000
    ports: ["${SEGUE_PUBLISH:-127.0.0.1:8000}:8000"]
    volumes: ["segue:/data", *music]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 30s
      start_period: 1m

  navidrome:
    image: deluan/navidrome:latest
    restart: unless-stopped
    env_file: .env
    environment:
      ND_LISTENBRAINZ_BASEURL: http://segue:8000/1/
      # Navidrome has no use for Segue's secrets.
      SEGUE_ADMIN_KEY: ""
      SEGUE_SECRET: ""
    ports: ["4533:4533"]
    volumes: ["navidrome:/data", *music]

volumes:
  segue:
  navidrome:
