"""Small decks written for the tests."""

from xml.sax.saxutils import escape, quoteattr

import numpy as np


def numbers(values):
    return ", ".join(map(repr, np.ravel(values).astype(float).tolist()))


def attributes(given):
    return "".join(f" {name}={quoteattr(str(value))}" for name, value in given.items())


def mathml(expression):
    """From a number, a varID, raw markup, or (operator, operand, ...)."""
    if isinstance(expression, tuple):
        head = "<csymbol>atan2</csymbol>" if expression[0] == "atan2" else f"<{expression[0]}/>"
        return f"<apply>{head}{''.join(map(mathml, expression[1:]))}</apply>"
    if isinstance(expression, str):
        return expression if expression.startswith("<") else f"<ci>{escape(expression)}</ci>"
    return f"<cn>{expression!r}</cn>"


def piecewise(*pieces, otherwise=None):
    last = "" if otherwise is None else f"<otherwise>{mathml(otherwise)}</otherwise>"
    return (
        f"<piecewise>{''.join(f'<piece>{mathml(v)}{mathml(c)}</piece>' for v, c in pieces)}{last}</piecewise>"
    )


def variable(var_id, expression=None, inner="", **given):
    calculation = (
        "" if expression is None else f"<calculation><math>{mathml(expression)}</math></calculation>"
    )
    return f"<variableDef{attributes({'varID': var_id, 'name': var_id, 'units': 'nd', **given})}>{calculation}{inner}</variableDef>"


def gridded(output, axes, values, **modes):
    """`axes` maps each input to its breakpoints. `modes` apply to every input."""
    points = "".join(
        f"<independentVarPts{attributes({'varID': name, **modes})}>{numbers(p)}</independentVarPts>"
        for name, p in axes.items()
    )
    return f'{variable(output)}<function name="f">{points}<dependentVarPts varID={quoteattr(output)}>{numbers(values)}</dependentVarPts></function>'


def ungridded(output, inputs, points, values, **modes):
    references = "".join(f"<independentVarRef{attributes({'varID': name, **modes})}/>" for name in inputs)
    rows = "".join(f"<dataPoint>{numbers([*p, v])}</dataPoint>" for p, v in zip(points, values, strict=True))
    body = f"<functionDefn><ungriddedTable>{rows}</ungriddedTable></functionDefn>"
    return f'{variable(output)}<function name="f">{references}<dependentVarRef varID="{output}"/>{body}</function>'


def check_case(inputs, outputs):
    """Each signal is (name, units, value); an output has a tolerance as well."""

    def signal(name, units, value, *tolerance):
        limit = "".join(f"<tol>{t}</tol>" for t in tolerance)
        return f"<signal><signalName>{escape(name)}</signalName><signalUnits>{units}</signalUnits><signalValue>{value}</signalValue>{limit}</signal>"

    groups = ("".join(signal(*s) for s in group) for group in (inputs, outputs))
    return '<checkData><staticShot name="shot"><checkInputs>{}</checkInputs><checkOutputs>{}</checkOutputs></staticShot></checkData>'.format(
        *groups
    )


def write_deck(folder, *parts, prologue=""):
    """The first part is on line 2, the next on line 3, and so on."""
    path = folder / "deck.dml"
    path.write_text("\n".join([f"{prologue}<DAVEfunc>", *parts, "</DAVEfunc>"]), encoding="utf-8")
    return path
