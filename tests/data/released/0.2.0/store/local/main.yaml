accepted: ["804dab20f6949bbcf501a659"]
