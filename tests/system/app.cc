// The least that a C++ app does with the installed header and library.
#include <array>
#include <iostream>
#include <memory>

#include <tensord.h>

int main()
{
    std::unique_ptr<tensord, decltype(&tensord_close)> td(tensord_new(nullptr), tensord_close);
    const std::array<float, 3> x{-1, 2, 3};
    std::array<float, 3> y{};

    tensord_tensor in[] = {TENSORD_F32("x", x.data(), 3), TENSORD_NUMBER("gain", 2)};
    tensord_tensor out[] = {TENSORD_F32("y", y.data(), 3)};
    if (tensord_run(td.get(), "y = relu(x * gain)", in, 2, out, 1) != TENSORD_OK) {
        std::cerr << tensord_error(td.get()) << '\n';
        return 1;
    }
    std::cout << (y == std::array<float, 3>{0, 4, 6} ? "right" : "wrong") << '\n';
}
