GREETINGS = {"en": "Hello", "fr": "Bonjour"}


def greet(name: str, language: str) -> str:
    return f"{GREETINGS[language]}, {name}!"
