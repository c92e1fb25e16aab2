default_agent: main
caps: {topic: {soft: 500, hard: 900}}
