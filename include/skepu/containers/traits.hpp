// Telling containers apart at compile time. Every trait ignores `const` and references.
#pragma once

#include <type_traits>

namespace skepu {

template <class T>
class Vector;
template <class T>
class Matrix;
template <class T>
class Tensor3;
template <class T>
class Tensor4;
template <class T>
class SparseMatrix;

namespace detail {

template <class Container>
class Iterator;

template <class T>
std::integral_constant<int, 1> rankOf(const Vector<T>*);
template <class T>
std::integral_constant<int, 2> rankOf(const Matrix<T>*);
template <class T>
std::integral_constant<int, 3> rankOf(const Tensor3<T>*);
template <class T>
std::integral_constant<int, 4> rankOf(const Tensor4<T>*);
std::integral_constant<int, 0> rankOf(const void*);

/// The dimensions of a container, or of a class derived from one; 0 for any other type.
template <class C>
inline constexpr int kRank = 0;
template <class C>
requires std::is_class_v<std::remove_cvref_t<C>>
inline constexpr int kRank<C> =
    decltype(rankOf(static_cast<std::remove_cvref_t<C>*>(nullptr)))::value;

template <class T>
std::true_type isSparse(const SparseMatrix<T>*);
std::false_type isSparse(const void*);

template <class C>
concept Sparse = std::is_class_v<std::remove_cvref_t<C>> &&
    decltype(isSparse(static_cast<std::remove_cvref_t<C>*>(nullptr)))::value;

/// Dense or sparse.
template <class C>
concept AnyContainer = kRank<C>
!= 0 || Sparse<C>;

template <class T>
struct IsIterator : std::false_type {};
template <class Container>
struct IsIterator<Iterator<Container>> : std::true_type {};

template <class T>
inline constexpr bool kIsIterator = IsIterator<std::remove_cvref_t<T>>::value;

}  // namespace detail

template <class C>
struct is_skepu_container : std::bool_constant<detail::AnyContainer<C>> {};
template <class C>
struct is_skepu_vector : std::bool_constant<detail::kRank<C> == 1> {};
template <class C>
struct is_skepu_matrix : std::bool_constant<detail::kRank<C> == 2> {};
template <class C>
struct is_skepu_tensor3 : std::bool_constant<detail::kRank<C> == 3> {};
template <class C>
struct is_skepu_tensor4 : std::bool_constant<detail::kRank<C> == 4> {};

}  // namespace skepu
