GREETINGS = {"en": "Hello", "es": "Hola", "fr": "Bonjour"}


def greet(name: str, language: str) -> str:
    return f"{GREETINGS.get(language, GREETINGS['en'])}, {name}!"
